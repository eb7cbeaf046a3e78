import { existsSync } from "node:fs";
import { isRunning } from "../../process/identity.ts";
import { ancestors } from "../../process/list-processes.ts";
import { storePath } from "../../store/paths.ts";
import { selectJobs } from "../records.ts";

/** The job that this process is part of. An agent may start it without our variable, but not without a parent. */
export function enclosingJob(): string | null {
  if (process.env.CLAUDOR_JOB) return process.env.CLAUDOR_JOB;
  try {
    const active = existsSync(storePath()) ? selectJobs("ended_at IS NULL") : [];
    const above = active.some(({ runtime }) => runtime.leader) ? ancestors() : [];
    return (
      active.find(({ runtime: { leader } }) => leader && above.includes(leader.pid) && isRunning(leader))
        ?.id ?? null
    );
  } catch {
    // A store that cannot be read starts no job either, and says why when it is asked to.
    return null;
  }
}
