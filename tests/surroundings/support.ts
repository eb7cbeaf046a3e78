import { confinementObstacle } from "../../src/process/confine.ts";
import type { Sandbox } from "../support/sandbox.ts";

/** Whether to skip, after saying why. */
export function lacks(what: string, present: unknown): boolean {
  if (!present) console.warn(`Skipped: this machine lacks ${what}.`);
  return !present;
}

export const noSandbox = lacks("a working sandbox", (await confinementObstacle()) === null);

/** Runs a script as a job's setup, which sees what a proof sees. Gives the job and what the script printed. */
export async function inCopy(repo: Sandbox, script: string, env = {}) {
  repo.cursor.script([{ steps: [] }]);
  const job = await repo.job("x", "--setup", `set -e; ${script}`, { env });
  const output = repo.read(`${repo.state}/jobs/${job.id}/setup.log`).trimEnd();
  if (job.error) throw new Error(`${job.error.message}\n${output}`);
  return { job, output, lines: output.split("\n") };
}
