// Agents stash, reset and switch branches as if the workspace were theirs alone. The change is still exactly
// what is in the files, so the reader is told of what the agent's own account will not mention.

import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { matchDenied } from "../../agents/restrictions/denied-reads.ts";
import { type Bytes, bytePath, bytes, decode, encode, joinNul, toBuffer } from "../../git/bytes.ts";
import { findRepo, storeFor } from "../../git/repo.ts";
import { jobFile, threadFile } from "../../store/paths.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import { AGENT_FOLDER } from "../../workspace/environment/kinds.ts";
import { nameSetAside, worktreesWithWork } from "../../workspace/git-dir/bundle.ts";
import { wasMasked } from "../../workspace/git-dir/mask-history.ts";
import { type CopyHistory, findSuspects, gitWroteSince, originOf } from "../../workspace/git-dir/suspects.ts";
import { isBeside, lookThrough } from "../../workspace/look-through.ts";
import { statAt, within } from "../../workspace/paths.ts";
import { ignoredAmong, stagedByAgent, untrackedByAgent } from "../../workspace/workspace.ts";
import { type Job, writes } from "../job.ts";
import {
  EMPTY_FOLDERS_NOTE,
  ERASES_NOTE,
  isBeyondChange,
  NOT_CARRIED_NOTE,
  STAND_IN_NOTE,
  UNTRACKS_NOTE,
  WORKTREE_NOTE,
} from "../outcome.ts";
import { projectConfigPaths, readReadiness, repoOf, visitedMark } from "./job-workspace.ts";
import { commandsRun, lossesBy, writeReplaced } from "./reverted-work.ts";
import { describeSubmodules } from "./submodules.ts";

export async function describeSetAsideWork(job: Job): Promise<string[]> {
  const [losses, ready] = [await lossesBy(job), readReadiness(job)];
  await writeReplaced(job, losses);
  const { reverted } = losses;
  const erased = reverted.length > 0 ? [`${ERASES_NOTE}${listSome(reverted)}.`] : [];
  if (!ready || !writes(job)) return erased;
  const history = historyOf(job, job.workspace as string, ready.at);
  const notes = await Promise.allSettled([
    describeRefs(history),
    describeWorktrees(history),
    describeIndexes(job, history),
    describeEmptyFolders(job, history),
    describeSubmodules(job, history),
  ]);
  // A repository that the agent broke is no reason to fail its change.
  return [...erased, ...notes.flatMap((note) => (note.status === "fulfilled" ? note.value : []))];
}

const REFS_NOTE = "Work left only in the workspace's ";

export function isLeftOutOfChange(warning: string): boolean {
  // A stand-in is gone from the copy once it is named, so no later look finds it.
  return warning.startsWith(REFS_NOTE) || (isBeyondChange(warning) && !warning.startsWith(STAND_IN_NOTE));
}

/** For the job whose files the copy holds. */
export function historyOf(job: Job, copy: string, readyAt: number): CopyHistory {
  // Most of a copy's folders are in these, where package managers allow no repository.
  const packages = existsSync(visitedMark(job)) ? [] : (readReadiness(job)?.brought ?? []);
  const skipped = packages.filter((path) => path.endsWith("node_modules"));
  return {
    copy,
    checkout: job.repo,
    contents: lookThrough(copy, { outer: threadFile(job.thread, "work"), skipped }),
    start: job.spec.snapshot?.head ?? null,
    kept: [job.base, job.tree].filter((tree) => tree !== null),
    async keptIn() {
      const repo = await repoOf(job).catch(() => null);
      return repo ? [repo.commonDir, storeFor(repo)] : [];
    },
    changed: new Set(job.files.map(({ path }) => path)),
    async popped() {
      const commands = await commandsRun(job);
      return /\bstash (drop|clear)/.test(commands) ? 0 : (commands.match(/\bstash pop/g)?.length ?? 0);
    },
    readyAt,
    endedAt: job.ended_at ? Date.parse(job.ended_at) : Infinity,
  };
}

const NAMED = 10;

async function describeRefs(history: CopyHistory): Promise<string[]> {
  const names: string[] = [];
  for (const suspect of findSuspects(history).suspects.slice(0, NAMED)) {
    const where = showPath(decode(suspect.workTree ?? suspect.gitDir));
    // A repository that git cannot read is saved as it is.
    const own = await nameSetAside(suspect, history).catch(() => []);
    names.push(...own.map((name) => (suspect.workTree?.length === 0 ? name : `${name} in ${where}`)));
  }
  if (names.length === 0) return [];
  return [`${REFS_NOTE}${listSome(names)} is not in the change. It is saved when the workspace is freed.`];
}

async function describeWorktrees(history: CopyHistory): Promise<string[]> {
  const names = (await worktreesWithWork(history)).map((path) => showPath(decode(path)));
  return names.length > 0
    ? [`${WORKTREE_NOTE}${listSome(names)}. It is saved when the workspace is freed.`]
    : [];
}

/** In the copy's own repository, and in each that the checkout has too. */
async function describeIndexes(job: Job, history: CopyHistory): Promise<string[]> {
  const { copy, contents, changed, readyAt } = history;
  const notes: string[] = [];
  for (const gitDir of contents.gitDirs.filter((each) => gitWroteSince(copy, each, "index", readyAt))) {
    const [{ twin, start: head }, workTree] = [originOf(gitDir, history), contents.workTrees.get(gitDir)];
    if (!head || twin === null || twin !== workTree) continue;
    const root = join(job.repo, decode(twin));
    const repo = twin.length > 0 ? await findRepo(root) : await repoOf(job);
    const place = { repo, path: join(copy, decode(twin)), inert: job.spec.snapshot?.inert };
    const index = { head, gitDir: join(copy, decode(gitDir)) };
    const inCopy = (path: Bytes): string => decode(bytePath.join(twin, path));
    const staged = wasMasked({ folder: threadFile(job.thread) }) ? await stagedByAgent(place, index) : [];
    const missed = keptFromAgent(
      job,
      staged.map(inCopy).filter((path) => !changed.has(path)),
    );
    if (missed.length > 0) notes.push(`${NOT_CARRIED_NOTE}${listSome(missed.map(showPath))}.`);
    const found = (await untrackedByAgent(place, index)).filter(({ path }) => !missed.includes(inCopy(path)));
    // A file that was moved or removed with git, and then written anew, is out of the index too.
    const isMeant = found.length > 0 && /\brm\b[^;&|\n]*--cached|--force-remove/.test(await commandsRun(job));
    const paths = found
      .filter(({ path, isIgnored }) => isIgnored || isMeant || !changed.has(inCopy(path)))
      .map(({ path }) => path);
    if (paths.length === 0) continue;
    const list = listFor(job, `untracked${notes.length || ""}`, paths);
    const which = list ? `--pathspec-file-nul --pathspec-from-file=${list}` : `-- ${quoted(paths)}`;
    notes.push(
      `${UNTRACKS_NOTE}${listSome(paths.map(inCopy).map(showPath))}. To do that too: git -C ${shellQuote(root)} --literal-pathspecs rm -q --cached ${which}`,
    );
  }
  return notes;
}

function keptFromAgent(job: Job, paths: string[]): string[] {
  const isDenied = matchDenied(job.repo, ["Read"], job.spec.folder || ".");
  const isConfig = within(projectConfigPaths(job, job.spec.folder).map(encode));
  return paths.filter((path) => isDenied(path) || isConfig(encode(path)));
}

/** Those that the agent made, and that the checkout lacks. One that it only emptied is a deletion. */
async function describeEmptyFolders(job: Job, { copy, contents, readyAt }: CopyHistory): Promise<string[]> {
  const isNew = (path: Bytes): boolean => {
    // An agent's sandbox leaves its folders behind.
    const stats = !path.match(AGENT_FOLDER) && statAt(copy, path);
    return !!stats && (stats.birthtimeMs || stats.ctimeMs) > readyAt;
  };
  const made = contents.emptyFolders.filter(
    (path) => !isBeside(path) && isNew(path) && !statAt(job.repo, path)?.isDirectory(),
  );
  if (made.length === 0) return [];
  const ignored = await ignoredAmong({ repo: await repoOf(job), path: copy }, made);
  const paths = made.filter((path) => !ignored.has(path)).sort();
  if (paths.length === 0) return [];
  const list = listFor(job, "empty-folders", paths);
  const make = list ? `xargs -0 mkdir -p -- < ${list}` : `mkdir -p -- ${quoted(paths)}`;
  const names = paths.map((path) => showPath(decode(bytes`${path}/`)));
  return [`${EMPTY_FOLDERS_NOTE}${listSome(names)}. To do that too: (cd ${shellQuote(job.repo)} && ${make})`];
}

function quoted(paths: Bytes[]): string {
  return paths.map(decode).map(shellQuote).join(" ");
}

/** A file that lists the paths, quoted for a command. Null if the command can name them itself. */
function listFor(job: Job, name: string, paths: Bytes[]): string | null {
  const names = paths.map(decode);
  if (names.length <= NAMED && names.every((each) => showPath(each) === each && !each.includes("\ufffd")))
    return null;
  writeFileSync(jobFile(job.id, name), toBuffer(joinNul(paths)), { mode: 0o600 });
  return shellQuote(jobFile(job.id, name));
}
