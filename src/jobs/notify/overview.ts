import { isWorkedOn } from "../run/liveness.ts";
import { countIn } from "../trays.ts";
import { type Glance, jobsUnderWay } from "./under-way.ts";

/** The inbox in numbers. */
export interface Overview {
  underWay: Glance[];
  needing: number;
  ready: number;
  /** Finished, with an answer that nobody has read. */
  unread: number;
}

/** Only reads, so a job whose supervisor died counts as needing the user, and is left for a command to end. */
export function overviewOf(project: number): Overview {
  const recorded = jobsUnderWay().filter((job) => job.project === project);
  const underWay = recorded.filter(isWorkedOn);
  return {
    underWay,
    needing: countIn("needing", project) + countIn("stuck", project) + recorded.length - underWay.length,
    ready: countIn("ready", project),
    unread: countIn("unread", project),
  };
}
