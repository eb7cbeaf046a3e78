import type { JobRunner } from "../../../jobs/run/context.ts";
import { listSome } from "../../../text/count.ts";
import { checkObservedModel } from "../../../verify/review/independence.ts";
import { makeChange } from "../../delegate/work.ts";
import { proofLine, workerLines } from "../log.ts";
import { saveRound } from "../records.ts";
import { recordProof } from "./proof-work.ts";
import { logFromJob, pointOnward, recording } from "./round-work.ts";

export const buildWork: JobRunner<"build"> = (run, params) =>
  recording(
    () => makeChange(run, params, { afterTurn: checkObservedModel, forInspector: true }),
    async (ending) => {
      const { job } = run;
      const fixes = params.round.fixes + (job.result.fix_rounds ?? 0);
      if (job.proof) await recordProof(run, params.loop, job.proof);
      const loop = saveRound(params.loop, "builds", { ...params.round, ...ending, job: job.id, fixes });
      if (!loop) return;
      const paths = job.files.map(({ path }) => path);
      logFromJob(run, loop, `Build: ${ending.error ? "failed" : job.applied ? "applied" : "not applied"}`, [
        ...workerLines(job, "Builder"),
        params.feedback && `Dispositions:\n${params.feedback}`,
        `Changed: ${listSome(paths, 50) || "nothing"}`,
        fixes > 0 && `Fix rounds: ${fixes}`,
        job.proof ? proofLine(job.proof) : "Uncertain: no proof was run.",
        job.conflicts.length > 0 && `Conflicts: ${job.conflicts.join(", ")}`,
        ending.error?.message,
      ]);
      if (!ending.error) await pointOnward(run, loop);
    },
  );
