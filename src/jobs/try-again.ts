// A failure is raised without knowing its job. This gives its advice the job's id, and a way to go on that works.
import { type Advice, advice, type TryAgain } from "../advice.ts";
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

/** `resume` continues only a task. Any other job is started again, or goes on through the one that it is part of. */
function wayToTryAgain(job: Job, how: TryAgain["again"], find: FindJob): Advice {
  const { id, role, spec } = job;
  const { timeout } = how;
  const parent = job.parent && role !== "delegate" && find(job.parent);
  if (parent) return wayToTryAgain(parent, how, find);
  const longer = timeout ? `, with a timeout of ${timeout}` : "";
  switch (role) {
    case "delegate":
    case "build":
      return { op: "resume", job: id, ...how };
    case "review":
    case "inspect":
      return { op: role, timeout };
    case "proof":
      if (job.kind === "trial") return { op: "init", yes: true };
      return { op: "proof", job: job.kind === "prove-job" ? job.result.proof_of : undefined, timeout };
    case "race":
      return advice`Start the race again${longer}, or resume one of the entrants that \`${{ op: "result", job: id }}\` lists.`;
    case "loop":
      return advice`${{ op: "loop run", timeout }}, with the same goal and flags`;
    case "ask":
      return `ask again${longer}`;
    case "pair":
      return spec.quiet ? { op: "pair resume" } : { op: "pair send", example: "your message", timeout };
  }
}
