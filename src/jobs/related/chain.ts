// Which changes a job that was started `--after` another builds on, by the records alone.
import type { Job } from "../job.ts";

/** Takes its reader, since the store itself asks this while it saves. */
export function chainsIn(storedJob: (id: string) => Job | undefined) {
  /** The job, then each that carries its change on: one that resumed it, the race that it won, or its applied winner. */
  function carriersOf(job: Job): Job[] {
    const { adopted } = job.result;
    const parent = job.parent ? storedJob(job.parent) : undefined;
    const maker = adopted && job.runtime.landedAs?.job === adopted ? storedJob(adopted) : undefined;
    const next = job.resumed_by ? storedJob(job.resumed_by) : undefined;
    return [
      job,
      ...(parent?.result.adopted === job.id ? [parent] : []),
      ...(maker ? [maker] : []),
      ...(next ? carriersOf(next) : []),
    ];
  }

  /** Where the job's work stands now. A follow-up that was discarded does not count. */
  function latestOfWork(job: Job): Job {
    return carriersOf(job).findLast(({ discarded }) => !discarded) ?? job;
  }

  function firstOf({ runtime }: Job): Job | undefined {
    return runtime.after ? storedJob(runtime.after) : undefined;
  }

  /** The jobs that must land before this one, in order. One that is pruned was applied or given up long ago. */
  function unlandedBefore(job: Job, hasLanded = ({ applied }: Job) => applied): Job[] {
    const first = firstOf(job);
    if (!first || carriersOf(first).some(hasLanded)) return [];
    // A follow-up that was rebased no longer needs what the first job did.
    const latest = latestOfWork(first);
    return [...unlandedBefore(latest, hasLanded), ...(first.files.length > 0 ? [latest] : [])];
  }

  return { carriersOf, latestOfWork, firstOf, unlandedBefore };
}
