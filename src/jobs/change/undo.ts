import { advice } from "../../advice.ts";
import { ClaudorError } from "../../errors.ts";
import { ringBell } from "../../store/bell.ts";
import { jobFile } from "../../store/paths.ts";
import { land } from "../../workspace/landing/land.ts";
import { requireEnded } from "../find.ts";
import type { Job } from "../job.ts";
import { getJob, updateJob } from "../records.ts";
import { conflict, ORIGINALS, repoHolding } from "./apply.ts";

/** Takes an applied change out of the checkout again, keeping what the user has done since. */
export async function undoJob(job: Job, { cwd }: { cwd: string }): Promise<Job> {
  const repo = await repoHolding(requireEnded(job), cwd);
  const { conflicts } = await land(repo, {
    originals: jobFile(job.id, ORIGINALS),
    choose() {
      const { landed } = getJob(job.id).runtime;
      if (landed) return { from: landed.after, to: landed.before };
      throw new ClaudorError("not_applied", `Job ${job.id} is not applied.`, {
        fix: { op: "status", job: job.id },
      });
    },
    prepare: async () => {},
    commit: () =>
      void updateJob(job.id, { applied: false, runtime: { landed: null, standsAlone: true, read: true } }),
  });
  if (conflicts.length > 0) {
    const fix = advice`Take it out by hand; \`${{ op: "diff", job: job.id }}\` shows the change.`;
    throw conflict(`Undoing job ${job.id} conflicts with your later edits in`, conflicts, fix);
  }
  ringBell();
  return getJob(job.id);
}
