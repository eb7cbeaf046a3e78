import { loadSettings } from "../../config/settings.ts";
import { usageError } from "../../errors.ts";
import { parseAgentAndModel, resolveAgent } from "../../jobs/choose-agent.ts";
import { type Job, writes } from "../../jobs/job.ts";
import { LONGEST_DEADLINE_MS } from "../../jobs/run/children.ts";
import { refuseWhereJobsCannotRun, startJob } from "../../jobs/run/start.ts";
import type { Options } from "../../operations/catalog.ts";
import { mostLandingRuns } from "../../verify/proof/order.ts";
import { takeSource } from "../../workspace/snapshot.ts";
import {
  announceBudget,
  type BudgetListener,
  checkTask,
  chooseAccess,
  chooseChecks,
  chooseLimits,
  mostRuns,
  mostTurns,
} from "../delegate/options.ts";
import type { RaceParams } from "./kind.ts";

export type RaceOptions = Options<"race"> & BudgetListener;

const MAX_ENTRANTS = 16;

/** Gives one task and one snapshot to several agents at once. */
export async function race(task: string, options: RaceOptions): Promise<Job> {
  checkTask(task, { op: "race", example: "what to do", with: ["cursor", "claude"] });
  refuseWhereJobsCannotRun();
  const names = options.with ?? [];
  if (names.length < 2 || names.length > MAX_ENTRANTS) {
    throw usageError(
      `A race needs 2 to ${MAX_ENTRANTS} entrants.`,
      "Name each, as in --with cursor:composer-2.5 --with codex.",
    );
  }
  const settings = await loadSettings(options.cwd);
  const entrants = names.map(parseAgentAndModel).map((choice) => {
    const worker = resolveAgent(settings, "delegate", {
      ...choice,
      access: chooseAccess(choice.agent, options, settings),
    });
    if (!writes(worker))
      throw usageError("claudor.access is read-only, so no agent may race.", {
        op: "config",
        key: "access",
        value: "default",
      });
    const checks = { ...chooseChecks(options, worker, settings), apply: false };
    if (checks.proof?.controls === "needed") checks.proof.controls = "all";
    return { worker, checks };
  });
  const judged = entrants.every(({ checks }) => checks.proof || checks.reviewer);
  if (!judged && (options.first || options.apply)) {
    throw usageError(
      `--${options.first ? "first" : "apply"} needs evidence to go by.`,
      'Add --proof "npm test" or --review.',
    );
  }
  const limits = chooseLimits(options, settings);
  const params: RaceParams = {
    entrants,
    limits,
    setup: options.setup ?? settings.get("setup"),
    first: !!options.first,
    apply: judged && (options.apply ?? settings.get("apply")),
  };
  const source = await takeSource(options.cwd);
  const budget = announceBudget(
    entrants.reduce((sum, { checks }) => sum + mostTurns(checks), 0),
    limits,
    options,
    entrants.reduce((sum, { checks }) => sum + mostRuns(checks), 0) +
      mostLandingRuns((params.apply && entrants[0]?.checks.proof) || null),
  );
  return startJob({
    cwd: options.cwd,
    host: options.host,
    kind: "race",
    role: "race",
    task,
    params,
    worker: null,
    source,
    place: "none",
    settings,
    limits: { timeoutMs: LONGEST_DEADLINE_MS },
    result: budget,
  });
}
