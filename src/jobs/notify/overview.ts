import { row } from "../../store/database.ts";
import type { Job } from "../job.ts";
import { isAbandoned } from "../run/liveness.ts";
import { jobsUnderWay } from "./notices.ts";

/** Counting stops here, so that it takes the same time in any store. */
export const MOST_COUNTED = 1000;

export interface Overview {
  underWay: Job[];
  /** Ended jobs that are unread or unapplied: those that went well, and the others. */
  ready: number;
  troubled: number;
}

/** Only reads, so a job whose supervisor died is counted as troubled and left for a command to end. */
export function overviewOf(project: number): Overview {
  const count = (troubled: boolean): number =>
    row<{ count: number }>(
      `SELECT count(*) AS count FROM (SELECT 1 FROM jobs INDEXED BY jobs_kept
         WHERE kept AND project = ? AND parent IS NULL AND troubled = ? LIMIT ${MOST_COUNTED})`,
      project,
      troubled,
    )?.count ?? 0;
  const recorded = jobsUnderWay().filter(({ spec }) => spec.project === project);
  const underWay = recorded.filter((job) => !isAbandoned(job));
  return { underWay, ready: count(false), troubled: count(true) + recorded.length - underWay.length };
}
