// Few agents' rules bind their commands. So what another agent's settings deny is kept out of the copy for the turn.
import { join } from "node:path";
import { advice } from "../../advice.ts";
import { deniedReads } from "../../agents/restrictions/denied-reads.ts";
import { ClaudorError } from "../../errors.ts";
import { decode, encode, splitNul } from "../../git/bytes.ts";
import { gitBytes } from "../../git/git.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { changedEntries } from "../../workspace/changes.ts";
import { withhold } from "../../workspace/withhold.ts";
import { overlook } from "../../workspace/workspace.ts";
import { repoOf, workspaceOf } from "../change/job-workspace.ts";
import { type Job, treesOf } from "../job.ts";
import type { JobContext } from "./context.ts";

/** The files of the job's snapshot that its agent must not find in the copy. */
async function deniedFiles(job: Job): Promise<string[]> {
  const { agent, repo: root, workspace, spec } = job;
  if (!agent || !workspace || !spec.snapshot) return [];
  const patterns = deniedReads({ root, protect: root, cwd: join(root, spec.folder) }, agent);
  if (patterns.length === 0) return [];
  const globs = patterns.map((pattern) => new Bun.Glob(pattern));
  const listed = await gitBytes(await repoOf(job), [
    "ls-tree",
    "-r",
    "-z",
    "--name-only",
    spec.snapshot.tree,
  ]);
  return splitNul(listed)
    .map((path) => decode(path))
    .filter((path) => globs.some((glob) => glob.match(`${root}/${path}`)));
}

/** Takes them out until the change is next captured, and returns them. */
export async function withholdDenied({ job, warn }: JobContext): Promise<string[]> {
  const paths = await deniedFiles(job);
  if (paths.length === 0) return [];
  const workspace = workspaceOf(job, await repoOf(job));
  await overlook(workspace, paths.map(encode));
  withhold(workspace, paths);
  warn(
    `Kept out of the agent's copy, since your settings deny reading: ${listed(paths)}. What you have committed stays readable in git's history.`,
  );
  return paths;
}

/** A file written in the place of one that the agent never saw would land over the user's. */
export async function checkNotReplaced(before: Job, after: Job, denied: Set<string>): Promise<void> {
  if (denied.size === 0) return;
  const changed = await changedEntries(await repoOf(after), treesOf(before).tree, treesOf(after).tree);
  const replaced = changed.map(({ path }) => decode(path)).filter((path) => denied.has(path));
  if (replaced.length === 0) return;
  throw new ClaudorError("access_violated", `The agent replaced what it may not read: ${listed(replaced)}.`, {
    fix: advice`Its work is kept. Read \`${{ op: "diff", job: after.id }}\`, and apply only the other files.`,
  });
}

const listed = (paths: string[]): string => listSome(paths.map((path) => showPath(path)));
