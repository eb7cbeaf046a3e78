// A failure is raised without knowing its job. This gives its advice the job's id, and a way to go on that works.
import { type Advice, type TryAgain, wayToRepeat } from "../advice.ts";
import { adviceOf, type Failure, fixed } from "../errors.ts";
import type { Job } from "./job.ts";

type FindJob = (id: string) => Job | undefined;

export function withFixFor(job: Job, failure: Failure, find: FindJob): Failure {
  const bind = (said: Advice): Advice => {
    if (typeof said === "string") return said;
    if ("parts" in said) return { parts: said.parts.map(bind) };
    // Chosen anew for a parent that takes over its child's failure.
    if ("again" in said) return { ...said, way: wayToTryAgain(job, said.again, find) };
    return "job" in said && said.job === null ? { ...said, job: job.id } : said;
  };
  return { ...failure, ...fixed(bind(adviceOf(failure))) };
}

/** A child goes on through its parent, unless it can be resumed by itself. */
function wayToTryAgain(job: Job, how: TryAgain["again"], find: FindJob): Advice {
  const parent = job.parent && job.kind !== "delegate" && job.kind !== "prove-tree" && find(job.parent);
  return parent ? wayToTryAgain(parent, how, find) : wayToRepeat(job, how);
}
