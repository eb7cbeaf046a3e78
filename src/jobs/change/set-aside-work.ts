// Agents stash, reset and switch branches as if the workspace were theirs alone. The change is still exactly
// what is in the files, so the reader is told of what the agent's own account will not mention.

import { writeFileSync } from "node:fs";
import { decode, joinNul, toBuffer } from "../../git/bytes.ts";
import { jobFile } from "../../store/paths.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import { gitWroteSince } from "../../workspace/git-dir/bundle.ts";
import { refsSetAside } from "../../workspace/git-dir/refs.ts";
import { untrackedByAgent } from "../../workspace/workspace.ts";
import type { Job } from "../job.ts";
import { ERASES_NOTE, UNTRACKS_NOTE } from "../outcome.ts";
import { readReadiness, repoOf, workspaceOf } from "./job-workspace.ts";
import { revertedByJob } from "./reverted-work.ts";

export async function describeSetAsideWork(job: Job): Promise<string[]> {
  const [reverted, refs] = [await revertedByJob(job), refsOutsideChange(job)];
  return [
    reverted.length > 0 && `${ERASES_NOTE}${listSome(reverted)}.`,
    refs.length > 0 &&
      `Work left only in the workspace's ${listSome(refs)} is not in the change. It is saved when the workspace is freed.`,
    await describeUntracked(job),
  ].filter((note) => note !== false);
}

const NAMED_IN_COMMAND = 10;

async function describeUntracked(job: Job): Promise<string | false> {
  const [ready, head] = [readReadiness(job), job.spec.snapshot?.head];
  if (!ready || !head || !gitWroteSince(job.workspace as string, "index", ready.at)) return false;
  const paths = await untrackedByAgent(workspaceOf(job, await repoOf(job)), head);
  if (paths.length === 0) return false;
  const names = paths.map(decode);
  let which = `-- ${names.map(shellQuote).join(" ")}`;
  if (names.length > NAMED_IN_COMMAND || names.some((name) => showPath(name) !== name)) {
    const list = jobFile(job.id, "untracked");
    writeFileSync(list, toBuffer(joinNul(paths)), { mode: 0o600 });
    which = `--pathspec-file-nul --pathspec-from-file=${shellQuote(list)}`;
  }
  return `${UNTRACKS_NOTE}${listSome(names.map(showPath))}. To do that too: git -C ${shellQuote(job.repo)} --literal-pathspecs rm -q --cached ${which}`;
}

function refsOutsideChange({ workspace, spec }: Job): string[] {
  if (!workspace) return [];
  return refsSetAside(workspace, spec.snapshot?.head ?? null).map((ref) =>
    ref.replace("refs/heads/", "branch ").replace(/^refs\//, ""),
  );
}
