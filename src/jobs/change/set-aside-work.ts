// Agents stash, reset and switch branches as if the workspace were theirs alone. The change is still exactly
// what is in the files, so the reader is told of what the agent's own account will not mention.

import { decode } from "../../git/bytes.ts";
import { listSome } from "../../text/count.ts";
import { changedEntries } from "../../workspace/changes.ts";
import { refsSetAside } from "../../workspace/git-dir/refs.ts";
import type { Job } from "../job.ts";
import { threadOf } from "../records.ts";
import { repoOf } from "./job-workspace.ts";

export async function describeSetAsideWork(job: Job): Promise<string[]> {
  const [reverted, refs] = [await revertedByJob(job), refsOutsideChange(job)];
  return [
    reverted.length > 0 && `The change takes away your uncommitted work in ${listSome(reverted)}.`,
    refs.length > 0 &&
      `Work that the agent left only in its ${listSome(refs)} is not in the change. It is saved when the workspace is freed.`,
  ].filter((note) => note !== false);
}

/** Files that the job put back as HEAD has them, except for what its own thread had applied. */
export async function revertedByJob(job: Job): Promise<string[]> {
  const head = job.spec.snapshot?.head;
  if (!head || !job.tree || job.files.length === 0) return [];
  const fromHead = await changedEntries(await repoOf(job), head, job.tree);
  const differs = new Set(fromHead.map(({ path }) => decode(path)));
  const own = new Set(
    threadOf(job).flatMap(({ applied, files, id }) =>
      applied && id !== job.id ? files.map(({ path }) => path) : [],
    ),
  );
  return job.files
    .filter(({ path, from }) => !from && !differs.has(path) && !own.has(path))
    .map(({ path }) => path);
}

function refsOutsideChange({ workspace, spec }: Job): string[] {
  if (!workspace) return [];
  return refsSetAside(workspace, spec.snapshot?.head ?? null).map((ref) =>
    ref.replace("refs/heads/", "branch ").replace(/^refs\//, ""),
  );
}
