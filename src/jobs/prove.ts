import { mergeTrees } from "../workspace/merge.ts";
import { within } from "../workspace/paths.ts";
import { resetWorkspace } from "../workspace/workspace.ts";
import { presentState, recordChange } from "./capture.ts";
import type { Proof } from "./job.ts";
import { readReadiness, repoOf, saveReadiness, workingFolder, workspaceOf } from "./job-workspace.ts";
import type { Run } from "./run.ts";
import { runCommand } from "./run-command.ts";

export interface ProofOrder {
  command: string;
  timeoutMs: number;
}

/** Runs the proof on the job's files as they were last saved, and records it. What it writes is not the job's change. */
export async function prove(run: Run, { command, timeoutMs }: ProofOrder): Promise<Proof> {
  const tree = run.job.tree as string;
  run.phase("running the proof");
  // If the job ends before the clean-up, a resume sets the workspace back.
  run.update({ proof: null, inner: { fill: tree } });
  const { exitCode, output } = await runCommand(run, command, {
    copy: run.job.workspace ?? run.job.repo,
    cwd: workingFolder(run.job),
    log: "proof.log",
    timeoutMs,
  });
  const proof = { command, passed: exitCode === 0, exit_code: exitCode, tree, output };
  run.update({ proof });
  await setAsideWhatProofWrote(run, tree);
  run.update({ inner: { fill: null } });
  return proof;
}

async function setAsideWhatProofWrote(run: Run, tree: string): Promise<void> {
  const { job } = run;
  const repo = await repoOf(job);
  const now = await presentState(job, repo);
  const ready = readReadiness(job);
  if (ready) {
    const isJobs = within(job.ignored_files);
    saveReadiness(job, { ...ready, at: Date.now(), ignored: now.ignored.filter((path) => !isJobs(path)) });
    if (now.tree !== tree) await resetWorkspace(workspaceOf(job, repo), tree);
  } else if (now.tree !== tree) {
    // Nothing in the user's checkout is ours to remove, so there it joins the base instead.
    const base = await mergeTrees(repo, tree, job.base as string, now.tree);
    if (base.conflicts.length === 0) run.update(await recordChange(job, repo, base.tree, now.tree));
  }
}
