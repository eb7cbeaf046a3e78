import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import { type Advice, advice } from "../../advice.ts";
import { readsBy } from "../../agents/registry.ts";
import { ClaudorError } from "../../errors.ts";
import { bytePath, decode, joinNul, toBuffer } from "../../git/bytes.ts";
import { storeOf } from "../../git/snapshot-store.ts";
import { writePrivate } from "../../store/files.ts";
import { jobFile } from "../../store/paths.ts";
import { listSome } from "../../text/count.ts";
import { oneLine } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import { changedEntries } from "../../workspace/changes.ts";
import { listTree } from "../../workspace/edit-tree.ts";
import { isInside, statAt } from "../../workspace/paths.ts";
import { snapshotCheckout } from "../../workspace/snapshot.ts";
import { repoOf, workingFolder } from "../change/job-workspace.ts";
import { type Job, writes } from "../job.ts";
import type { FinishedCall } from "./live-card.ts";

/** Events reach us a little after what they report. */
const EVENT_LAG_MS = 1000;

/** Throws if the agent did what its access rules out, whatever its own permission checks said. */
export async function checkAccess(job: Job, calls: FinishedCall[]): Promise<void> {
  const edited = job.workspace ? await editedInCheckout(job, calls) : [];
  if (edited.length > 0) {
    throw new ClaudorError(
      "checkout_edited",
      `The agent edited your checkout, not its copy: ${listSome(edited)}.`,
      { fix: await wayToRestore(job, edited) },
    );
  }
  if (!writes(job)) checkReadOnly(job, calls);
}

/** The user's git knows nothing of uncommitted work that was overwritten, but the job's snapshot has it. */
async function wayToRestore(job: Job, edited: string[]): Promise<Advice> {
  const rest = advice`The rest of its work is in \`${{ op: "diff", job: job.id }}\`.`;
  const repo = await repoOf(job);
  const tree = job.spec.snapshot?.tree;
  const names = new Set(edited);
  const kept = (tree ? await listTree(repo, tree) : []).filter(({ path }) => names.has(decode(path)));
  if (kept.length === 0) return advice`Look at those files, which are new or ignored. ${rest}`;
  const list = jobFile(job.id, "edited-in-checkout");
  writePrivate(list, toBuffer(joinNul(kept.map(({ path }) => path))));
  const restore = [
    `GIT_ALTERNATE_OBJECT_DIRECTORIES=${shellQuote(join(storeOf(repo.commonDir), "objects"))}`,
    `git -C ${shellQuote(job.repo)} --literal-pathspecs restore --source=${tree}`,
    `--pathspec-file-nul --pathspec-from-file=${shellQuote(list)}`,
  ].join(" ");
  return advice`Look at those files. To get back the ones that you had when the job's copy was made, with your uncommitted work and without any later edit: \`${restore}\`. ${rest}`;
}

function checkReadOnly(job: Job, calls: FinishedCall[]): void {
  const fix = "Its answer was not accepted. Check the agent's own hooks and permissions, then try again.";
  const forbidden = ["write"];
  if (readsBy(job) !== "shell") forbidden.push("shell");
  if (job.access.level === "read-only" && !job.access.mcp) forbidden.push("mcp");
  const through = calls.filter(({ kind, outcome }) => outcome === "ok" && forbidden.includes(kind));
  if (through.length > 0) {
    const names = listSome(through.map(({ kind, target }) => oneLine(`${kind} ${target}`, 80)));
    throw new ClaudorError("access_violated", `A read-only agent's call went through: ${names}.`, { fix });
  }
}

/** Compares a read-only job's workspace after its turn with the tree that it had before. */
export function checkUnchanged(before: Job, after: Job): void {
  const made = after.ignored_files.filter((path) => !before.ignored_files.includes(path));
  if (writes(after) || (after.tree === before.tree && made.length === 0)) return;
  const paths = listSome([...after.files.map(({ path }) => path), ...made]);
  throw new ClaudorError("workspace_changed", `A read-only agent's workspace changed: ${paths}.`, {
    fix: "Its answer was not accepted, and your checkout is untouched. Check the agent's own hooks, then try again.",
  });
}

/** The user edits the checkout too, so a changed file counts only with a call that accounts for it. */
async function editedInCheckout(job: Job, calls: FinishedCall[]): Promise<string[]> {
  const workspace = job.workspace as string;
  const written = calls
    .filter(({ kind, outcome }) => kind === "write" && outcome === "ok")
    .map(({ target }) => realPath(resolve(workingFolder(job), target)))
    .filter((path) => isInside(job.repo, path) && !isInside(workspace, path))
    .map((path) => relative(job.repo, path));

  // On macOS, /tmp and /var are links into /private.
  const short = job.repo.replace(/^\/private(?=\/)/, "");
  const spellings = [job.repo, short, ...["~", "$HOME"].map((home) => job.repo.replace(homedir(), home))];
  // A Makefile may name the checkout for any reason, which proves nothing where a sandbox kept the agent out.
  const isLetOut =
    job.access.level === "all" || (job.access.level === "default" && job.access.run.length > 0);
  const commands = calls
    .filter(({ kind, outcome }) => kind === "shell" && outcome !== "denied")
    .map((call) => ({ ...call, target: withScripts(call.target, workingFolder(job), isLetOut) }))
    .map((call) => ({ ...call, target: call.target.replaceAll(workspace, "").replaceAll("\\ ", " ") }))
    .filter(({ target }) => spellings.some((root) => target.includes(root)));
  if (commands.length === 0 || !job.spec.snapshot) return [...new Set(written)];

  const repo = await repoOf(job);
  const changed = await changedEntries(repo, job.spec.snapshot.tree, (await snapshotCheckout(repo)).tree);
  const byCommand = changed.filter(({ path }) => {
    const time = (statAt(job.repo, path) ?? statAt(job.repo, bytePath.dirname(path)))?.ctimeMs;
    return commands.some(({ target, from, to }) => {
      const during = time === undefined || (time >= from - EVENT_LAG_MS && Math.floor(time) <= to);
      const wentThere = spellings.some((root) =>
        new RegExp(`(cd|-C|--prefix|--cwd)[ =]["']?${RegExp.escape(root)}`).test(target),
      );
      return during && (wentThere || target.includes(basename(decode(path))));
    });
  });
  return [...new Set([...written, ...byCommand.map(({ path }) => decode(path))])];
}

const SCRIPT_RUN =
  /(?:^|[;&|(\n]|-l?c ["'])\s*(?:\w+=\S*\s+)*(?:(?:\S*\/)?(?:\w*sh|source|\.|python[\d.]*|node|bun|tsx|ruby|perl|php)\s+(?:-\S+\s+)*["']?([^\s;&|)"']+)|([^\s;&|)"']*\/[^\s;&|)"']+))/g;
const SCRIPT_BYTES = 1 << 18;
const MOST_SCRIPTS = 100;

/** Task runners, each with the files that say what it runs. */
const RUNNERS: [RegExp, string[]][] = [
  [/\bmake\b/, ["GNUmakefile", "makefile", "Makefile"]],
  [/\bjust\b/, ["justfile", "Justfile"]],
  [/\b(npm|pnpm|yarn|bun)\b/, ["package.json"]],
];

/** A command, followed by the text of each script that it runs. With `deep`, also what those or a task runner run. */
function withScripts(command: string, cwd: string, deep: boolean): string {
  const texts = new Map([["", command]]);
  for (const text of texts.values()) {
    // A recipe may start with `@` or `-`, and one of package.json follows its name.
    const lines = text.replace(/^\t[@-]+|": *"/gm, "\n");
    const names = [
      ...[...lines.matchAll(SCRIPT_RUN)].map(([, given, direct]) => given ?? direct ?? ""),
      ...RUNNERS.flatMap(([runner, files]) => (deep && runner.test(text) ? files : [])),
    ];
    for (const path of names.map((name) => resolve(cwd, name)))
      if (!texts.has(path) && texts.size < MOST_SCRIPTS) texts.set(path, readScript(path));
    if (!deep) break;
  }
  return [...texts.values()].join("\n");
}

function readScript(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size < SCRIPT_BYTES ? readFileSync(path, "utf8") : "";
  } catch {
    // A word of a command need not be a path.
    return "";
  }
}

/** Also for a file that has since been deleted. */
function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));
}
