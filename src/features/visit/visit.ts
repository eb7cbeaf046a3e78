// `run` and `open`: the user goes into a job's copy.

import { existsSync, mkdirSync } from "node:fs";
import { constants } from "node:os";
import { basename } from "node:path";
import { isatty } from "node:tty";
import type { Authors } from "../../agents/vendor.ts";
import type { Caller } from "../../config/host.ts";
import { ClaudorError } from "../../errors.ts";
import { userSetting } from "../../git/as-user.ts";
import { decode } from "../../git/bytes.ts";
import { pin } from "../../git/pins.ts";
import { presentState } from "../../jobs/change/capture.ts";
import { withSavedChange } from "../../jobs/change/diff.ts";
import { stripOutdatedCopy } from "../../jobs/change/idle-copies.ts";
import {
  noteCommandPeriod,
  readReadiness,
  repoOf,
  visitedMark,
  visitLock,
  workingFolder,
} from "../../jobs/change/job-workspace.ts";
import { lockCopy, sharersOf } from "../../jobs/change/opened-copy.ts";
import { TICK_MS } from "../../jobs/change/saving/leftovers.ts";
import { findJob, requireEnded } from "../../jobs/find.ts";
import { type Job, treesOf } from "../../jobs/job.ts";
import { getJob, latestInThread, makerOf, updateJob } from "../../jobs/records.ts";
import { createContext } from "../../jobs/run/context.ts";
import { prepareWorkspace } from "../../jobs/run/prepare-workspace.ts";
import { prepareSurroundings } from "../../jobs/surroundings/surroundings.ts";
import { childEnv } from "../../process/child-env.ts";
import { writePrivate } from "../../store/files.ts";
import { shareLock } from "../../store/lock.ts";
import { oneLine } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import { callingHost, hostAuthors } from "../../verify/authorship/host.ts";
import { changedEntries } from "../../workspace/changes.ts";

export type JobWithCopy = Job & { workspace: string };

/** Held until this process ends, so that nothing is taken from a copy that it is in. */
const visits: Disposable[] = [];

/** The job whose files are in the copy now, which is the latest of its thread. Whatever was freed comes back. */
export async function enterCopy(named: Job, cwd: string): Promise<JobWithCopy> {
  const { id } = latestInThread(makerOf(requireEnded(named)));
  const job = await withSavedChange(requireEnded(await findJob(id, cwd)), cwd);
  if (!job.workspace || !job.tree) {
    throw new ClaudorError("no_copy", `Job ${job.id} has no copy of its own.`, {
      fix: job.in_place ? "It worked in your checkout, so go there." : { op: "result", job: job.id },
    });
  }
  await repoOf(job, cwd);
  const { signal } = new AbortController();
  await stripOutdatedCopy(job, signal);
  visits.push(shareLock(visitLock(job)));
  using _only = await lockCopy(job);
  const present = readReadiness(job) ? getJob(id) : updateJob(id, { runtime: { opened: undefined } });
  try {
    await prepareWorkspace(createContext(present, signal, (work) => work()));
  } finally {
    updateJob(id, { phase: null });
  }
  if (!existsSync(visitedMark(job))) writePrivate(visitedMark(job), "");
  return getJob(id) as JobWithCopy;
}

/** What these write may be the user's own words. */
const BY_HAND = /^((ba|z|da|fi)?sh|n?vim?|nano|emacs\w*|hx|micro|code|cursor|sed|perl|tee|cp|mv|patch|git)$/;

/** Returns the command's exit code, as a shell would give it. */
export async function runInCopy(job: JobWithCopy, [name = "", ...args]: string[]): Promise<number> {
  const cwd = workingFolder(job);
  mkdirSync(cwd, { recursive: true });
  const { variables } = await prepareSurroundings(job.repo, job.workspace, [name, ...args].join(" "));
  const env: Record<string, string> = { ...childEnv(), ...variables, PWD: cwd };
  // The shell only looks the program up, and says so if it cannot. The words reach it as they are.
  const started = Date.now() - TICK_MS;
  const code = await attend(["/bin/sh", "-c", 'exec "$@"', "sh", name, ...args], cwd, env);
  if (!BY_HAND.test(basename(name))) noteCommandPeriod(job, [started, Date.now() + 1]);
  return code;
}

/** The job after a command has run in its copy, and the files of its change that this altered. */
export async function afterCommand(before: Job, cwd: string): Promise<{ job: Job; paths: string[] }> {
  const job = await findJob(before.id, cwd);
  if (job.tree === before.tree) return { job, paths: [] };
  const entries = await changedEntries(await repoOf(job, cwd), treesOf(before).tree, treesOf(job).tree);
  return { job, paths: entries.map(({ path }) => decode(path)) };
}

/** For a copy that is not opened. The function that it returns lists the files that were written since. */
export async function watchCopy(job: JobWithCopy, cwd: string): Promise<() => Promise<string[]>> {
  const repo = await repoOf(job, cwd);
  // A copy that cannot be recorded, as with a huge file in it, must still run the command.
  const treeNow = async (): Promise<string | undefined> =>
    (await presentState(job, repo).catch(() => null))?.tree;
  const before = await treeNow();
  return async () => {
    const after = before && (await treeNow());
    if (!before || !after || after === before) return [];
    return (await changedEntries(repo, before, after)).map(({ path }) => decode(path));
  };
}

/** From here on the user's edits join the change. What was in the copy before, such as a command's output, does not. */
export async function markOpened(job: JobWithCopy, caller: Caller, alsoBy: Authors = []): Promise<void> {
  const repo = await repoOf(job, caller.cwd);
  using _only = await lockCopy(job);
  const { opened } = getJob(job.id).runtime;
  const seen = opened ? opened.seen : (await presentState(job, repo)).tree;
  await pin(repo, job.id, { seen: seen ?? null });
  const vendors = [
    ...new Set([
      ...(opened?.vendors ?? []),
      ...[...hostAuthors(callingHost(caller)), ...alsoBy].flatMap((each) => each ?? []),
    ]),
  ];
  const runtime = { releasedAt: Date.now(), opened: { seen, paths: opened?.paths ?? [], vendors } };
  for (const { id } of sharersOf(job)) updateJob(id, { runtime });
}

/** False if the user has no editor. One that runs in the terminal is waited for. */
export async function openInEditor({ workspace, repo }: JobWithCopy): Promise<boolean> {
  const { VISUAL, EDITOR } = process.env;
  const installed = ["cursor", "code"].find((name) => Bun.which(name));
  const editor = VISUAL || EDITOR || (await userSetting(repo, "core.editor")) || installed;
  if (!editor) return false;
  // As for git, the setting is a shell line, which may hold flags.
  const code = await attend(["/bin/sh", "-c", `${editor} "$@"`, "sh", workspace], workspace, {
    ...childEnv(),
    PWD: workspace,
  });
  if (code === 0) return true;
  throw new ClaudorError("editor_failed", `Your editor, ${oneLine(editor)}, exited with ${code}.`, {
    fix: `Set VISUAL, or open ${shellQuote(workspace)} yourself. Your edits there join the change either way.`,
  });
}

/** Gives the terminal to a program until it ends. */
export async function attend(argv: string[], cwd: string, env: Record<string, string>): Promise<number> {
  const child = Bun.spawn(argv, { cwd, env, stdio: ["inherit", "inherit", "inherit"] });
  // A terminal sends these two to the program itself.
  for (const signal of ["SIGINT", "SIGQUIT"] as const)
    process.on(signal, () => isatty(0) || child.kill(signal));
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  await child.exited;
  return child.exitCode ?? 128 + constants.signals[child.signalCode as NodeJS.Signals];
}
