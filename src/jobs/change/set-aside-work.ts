// Agents stash, reset and switch branches as if the workspace were theirs alone. The change is still exactly
// what is in the files, so the reader is told of what the agent's own account will not mention.

import { listSome } from "../../text/count.ts";
import { refsSetAside } from "../../workspace/git-dir/refs.ts";
import type { Job } from "../job.ts";
import { ERASES_NOTE } from "../outcome.ts";
import { revertedByJob } from "./reverted-work.ts";

export async function describeSetAsideWork(job: Job): Promise<string[]> {
  const [reverted, refs] = [await revertedByJob(job), refsOutsideChange(job)];
  return [
    reverted.length > 0 && `${ERASES_NOTE}${listSome(reverted)}.`,
    refs.length > 0 &&
      `Work left only in the workspace's ${listSome(refs)} is not in the change. It is saved when the workspace is freed.`,
  ].filter((note) => note !== false);
}

function refsOutsideChange({ workspace, spec }: Job): string[] {
  if (!workspace) return [];
  return refsSetAside(workspace, spec.snapshot?.head ?? null).map((ref) =>
    ref.replace("refs/heads/", "branch ").replace(/^refs\//, ""),
  );
}
