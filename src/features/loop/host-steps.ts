// The steps as a host takes them, from the CLI or MCP: on the checkout, in its loop.

import { existsSync } from "node:fs";
import { adviceOf, ClaudorError, EXIT, usageError } from "../../errors.ts";
import { pin } from "../../git/pins.ts";
import type { Job } from "../../jobs/job.ts";
import type { ProofOrder } from "../../jobs/proof.ts";
import { refuseWhereJobsCannotRun } from "../../jobs/run/start.ts";
import type { Options } from "../../operations/catalog.ts";
import { findAuthorship } from "../../verify/authorship/code.ts";
import { proofOrder } from "../../verify/proof/order.ts";
import { choicesFromFlags } from "../../verify/review/choose-reviewers.ts";
import { startingTree } from "../../verify/scope.ts";
import type { BudgetListener } from "../delegate/options.ts";
import { NAME_THE_BASE } from "./check-code.ts";
import { rememberBase } from "./code-scope.ts";
import { chooseBuildRoles, withProof } from "./config.ts";
import { checkPlan } from "./judge.ts";
import { appendToLog } from "./log.ts";
import type { Loop } from "./loop.ts";
import { withLoop } from "./open.ts";
import { type Plan, readPlan } from "./plan.ts";
import { changeLoop } from "./records.ts";
import { reviewersOf } from "./roles.ts";
import { chooseBuilder, startBuild } from "./steps/build.ts";
import { startInspection } from "./steps/inspect.ts";
import { startProof } from "./steps/proof.ts";
import { choosePlanReviewers, startPlanReview } from "./steps/review-plan.ts";
import type { Step, StepTerms } from "./steps/step.ts";

export function reviewPlan(options: Options<"review"> & BudgetListener): Promise<Job> {
  refuseWhereJobsCannotRun();
  return withLoop(
    options,
    {
      plan: true,
      host: true,
      amend: (loop) => ({ reviewers: choicesFromFlags(options, reviewersOf(loop)) }),
      async vet(step) {
        const plan = await readPlan(step.loop.plan as string);
        choosePlanReviewers(step, options);
        return plan;
      },
    },
    (step, plan) => startPlanReview(step, plan, { ...options, feedback: options.feedback?.trim() || null }),
  );
}

export type BuildOptions = Options<"build"> & BudgetListener;

export function buildPlan(options: BuildOptions): Promise<Job> {
  refuseWhereJobsCannotRun();
  return withLoop(
    options,
    {
      plan: true,
      host: true,
      amend: (loop) => chooseBuildRoles(loop, options),
      async vet(step) {
        const plan = await readPlan(step.loop.plan as string);
        const approval = checkPlan(step.loop, step.loop.root, plan, options.allowUnverifiedModel);
        if (!approval.approved && !options.unreviewedSpec && step.loop.unreviewed !== plan.sha256) {
          throw new ClaudorError(
            approval.code,
            `${approval.message} Only --unreviewed-spec builds it as it is.`,
            {
              fix: adviceOf(approval),
              exit: EXIT.no,
            },
          );
        }
        chooseBuilder(step, options);
        return { plan, approved: approval.approved };
      },
    },
    async (step, { plan, approved }) => {
      const loop = approved ? step.loop : await waiveReview(step, plan);
      return startBuild({ ...step, loop }, plan, { ...options, feedback: options.feedback?.trim() || null });
    },
  );
}

async function waiveReview({ loop, source }: Step, plan: Plan): Promise<Loop> {
  if (loop.unreviewed === plan.sha256) return loop;
  appendToLog(loop, "Opt-out: building without an approved plan", [
    `--unreviewed-spec, for the plan with SHA-256 ${plan.sha256}`,
  ]);
  const base = loop.base ?? { tree: source.snapshot.tree, at: new Date().toISOString() };
  await pin(source.repo, loop.id, { base: base.tree });
  return changeLoop(loop, () => ({ base, unreviewed: plan.sha256 })) ?? loop;
}

export function inspectCode(options: Options<"inspect"> & BudgetListener & { focus?: string }): Promise<Job> {
  refuseWhereJobsCannotRun();
  const needs = { host: true, base: options.base, amend: () => ({ inspect: true }) };
  return withLoop(options, needs, async (step) => {
    const { loop, source, scope, settings } = step;
    if (scope.base.doubt) throw new ClaudorError("base_unknown", scope.base.doubt, { fix: NAME_THE_BASE });
    const authorship = await findAuthorship(scope, loop);
    const plan = loop.plan && existsSync(loop.plan) ? await readPlan(loop.plan) : null;
    const feedback = options.feedback?.trim() || null;
    const job = await startInspection(step, { ...options, authorship, plan, feedback });
    if (options.base !== undefined) await rememberBase(source.repo, loop, settings, scope);
    return job;
  });
}

/** The first command to be run becomes the agreed one. Another is recorded, but cannot stand in for it. */
export async function runProof(
  options: Options<"proof"> & BudgetListener & { command?: string },
): Promise<Job> {
  refuseWhereJobsCannotRun();
  if (options.job !== undefined) return (await import("./steps/prove-job.ts")).proveJob(options.job, options);
  const order = ({ loop, settings }: StepTerms): ProofOrder => {
    const proof = proofOrder(options.command?.trim() ?? loop.proof, settings);
    if (proof) return proof;
    throw usageError("No proof command is agreed.", { op: "proof", example: "npm test" });
  };
  const amend = (loop: Loop): Loop => (loop.proof ? loop : withProof(loop, options.command, options.cwd));
  return withLoop(options, { amend, vet: order }, async (step, proof) =>
    startProof(step, proof, await startingTree(step.scope)),
  );
}
