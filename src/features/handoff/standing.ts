// Where the work of a handoff stands, by the files as well as the records.
import { type Gap, gapsIn } from "../../jobs/applied/still-applied.ts";
import { standingTurn } from "../../jobs/instructions.ts";
import type { Job } from "../../jobs/job.ts";
import { latestInThread, threadOf } from "../../jobs/records.ts";

export interface Standing {
  /** The latest job, but for discarded follow-ups. */
  job: Job;
  /** The last one before it whose change was applied. */
  earlier?: Job;
  /** What the checkout lacks of the applied changes. Null if it could not be read. */
  gaps: Gap[] | null;
}

export async function standingOfHandoff(first: Job): Promise<Standing> {
  const job = standingTurn(latestInThread(first));
  const earlier = threadOf(job).findLast(
    ({ id, applied, files }) => id !== job.id && applied && files.length > 0,
  );
  return { job, earlier, gaps: await gapsIn(job).catch(() => null) };
}
