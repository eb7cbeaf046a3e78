import { existsSync } from "node:fs";
import { join } from "node:path";
import { git } from "./git.ts";
import type { Repo } from "./repo.ts";

/** In the checkout's git directory. A rebase can hold a merge or a pick, so it comes first. */
const SIGNS = [
  ["rebase-apply/applying", "am"],
  ["rebase-apply", "rebase"],
  ["rebase-merge", "rebase"],
  ["MERGE_HEAD", "merge"],
  ["CHERRY_PICK_HEAD", "cherry-pick"],
  ["REVERT_HEAD", "revert"],
  ["BISECT_LOG", "bisect"],
] as const;

/** The git command that the checkout is in the middle of, if any. */
export async function pausedOperation({ cwd, ownDir }: Repo): Promise<string | null> {
  const has = (name: string): boolean => existsSync(join(ownDir, name));
  for (const [name, operation] of SIGNS) {
    if (has(name)) return operation;
    // A reftable holds these two as refs, and not as files.
    const isRef = /^(CHERRY_PICK|REVERT)_HEAD$/.test(name) && has("reftable");
    if (isRef && (await git({ cwd }, ["rev-parse", "-q", "--verify", name], { accept: [1] })))
      return operation;
  }
  // Between two steps of a series, once the user has committed the one that stopped.
  if (!has("sequencer/todo")) return null;
  return (await Bun.file(join(ownDir, "sequencer/todo")).text()).startsWith("revert")
    ? "revert"
    : "cherry-pick";
}
