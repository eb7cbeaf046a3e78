import { toFailure } from "../../errors.ts";
import { landingsUnderWay } from "../../workspace/landing/journal.ts";
import type { Job } from "../job.ts";
import { selectJobs } from "../records.ts";
import { isAbandoned } from "./liveness.ts";

/** There is no daemon, so every reader first finishes what a killed process left. */
export async function reapIfDead(job: Job): Promise<Job> {
  return isAbandoned(job) ? (await import("./finalize.ts")).recoverJob(job) : job;
}

export async function reapDeadJobs(jobs: Job[]): Promise<Job[]> {
  return Promise.all(jobs.map(reapIfDead));
}

export async function reapActiveJobs(project?: number): Promise<Job[]> {
  const clause = `ended_at IS NULL ${project === undefined ? "" : `AND +project = ${project}`} ORDER BY seq`;
  return reapDeadJobs(selectJobs(clause));
}

/** Rolls back any apply or undo that was killed halfway. Returns what the user must be told. */
export async function recoverLandings(): Promise<string[]> {
  const notes: string[] = [];
  for (const root of landingsUnderWay.keys()) {
    const interrupted = `An interrupted apply or undo in ${root}`;
    try {
      const { halfDone, recoverLanding } = await import("../../workspace/landing/land.ts");
      const rollback = await recoverLanding(root);
      const except = rollback?.edited.length
        ? `, except in files that you have edited since: ${rollback.edited.join(", ")}`
        : "";
      if (rollback?.incomplete) {
        const { message, fix } = toFailure(halfDone(root));
        notes.push(`${message} ${fix}`);
      } else if (rollback?.fromSnapshot) {
        notes.push(
          `${interrupted} had lost the files that it replaced, so it was rolled back from a snapshot${except}. What a git filter strips is not restored, and a file that had been deleted is now private to you.`,
        );
      } else if (rollback) notes.push(`${interrupted} was rolled back${except}.`);
    } catch (error) {
      // Trouble in one checkout must not stop every command in all the others.
      notes.push(`${interrupted} cannot be rolled back yet: ${toFailure(error).message}`);
    }
  }
  return notes;
}
