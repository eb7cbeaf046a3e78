import { ClaudorError } from "../../errors.ts";
import { childrenOf } from "../../jobs/records.ts";
import { adoptChange, childRequest, waitForChildren } from "../../jobs/run/children.ts";
import { type JobRunner, readTask } from "../../jobs/run/context.ts";
import { startJob } from "../../jobs/run/start.ts";
import { applyIfPassed } from "../landing/apply-if-passed.ts";
import { entrantOf } from "./entrant.ts";
import { hasPassed, pickWinner } from "./winner.ts";

export const raceWork: JobRunner<"race"> = async (run, { entrants, limits, setup, first, apply }) => {
  const request = await childRequest(run);
  const task = readTask(run.job);
  const started = await Promise.all(
    entrants.map(({ worker, checks: params }) =>
      startJob({
        ...request,
        limits,
        setup,
        kind: "delegate",
        role: "delegate",
        task,
        worker,
        place: "workspace",
        params,
        result: {},
      }),
    ),
  );
  run.phase(`racing ${started.map(({ agent }) => agent).join(", ")}`);
  const showTable = (): void => run.report({ entrants: childrenOf(run.job).map(entrantOf) });
  const ended = await waitForChildren(run, started, {
    enough(jobs) {
      showTable();
      return first && jobs.some(hasPassed);
    },
  }).finally(showTable);

  const { winner, reason } = pickWinner(ended);
  run.report({ reason, ...(!winner && { adopted: null }) });
  if (ended.every(({ error }) => error)) {
    throw new ClaudorError("race_failed", "Every entrant failed.", {
      fix: { op: "result", job: ended[0]?.id ?? null },
    });
  }
  if (!winner) {
    const judged = entrants.some(({ checks }) => checks.proof || checks.reviewer);
    run.report({
      ...(judged && { stopped: "Nothing was applied." }),
      first: "compare the entrants, any of which can be applied by its id",
      next: { op: "diff", job: ended.find(({ error }) => !error)?.id ?? null },
    });
    return;
  }
  await adoptChange(run, winner);
  run.update({ answer: winner.answer });
  if (apply) await applyIfPassed(run);
};
