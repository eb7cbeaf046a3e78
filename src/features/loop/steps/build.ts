import { advice, option } from "../../../advice.ts";
import { expectedVendor } from "../../../agents/vendor.ts";
import { usageError } from "../../../errors.ts";
import { chooseModel, resolveAgent } from "../../../jobs/choose-agent.ts";
import { requireEnded } from "../../../jobs/find.ts";
import {
  hasUnappliedChange,
  type Job,
  type ResolvedAgent,
  sessionHasBegun,
  writes,
} from "../../../jobs/job.ts";
import { latestProof } from "../../../jobs/outcome.ts";
import { standingOf } from "../../../jobs/proof.ts";
import { startJob } from "../../../jobs/run/start.ts";
import { proofOrder } from "../../../verify/proof/order.ts";
import { chooseReviewers } from "../../../verify/review/choose-reviewers.ts";
import { checkLoopModel } from "../../../verify/review/independence.ts";
import { paragraphs, quoted } from "../../../verify/review/prompts.ts";
import { startingTree } from "../../../verify/scope.ts";
import { displayPath } from "../../../workspace/paths.ts";
import { findingsToFix, proofFailed } from "../../delegate/brief.ts";
import {
  type AccessFlags,
  announceBudget,
  chooseAccess,
  mostRuns,
  mostTurns,
  type TurnFlags,
} from "../../delegate/options.ts";
import { findResumeBase, type ResumeBase } from "../../delegate/resume-base.ts";
import { fixesUsed, fixStop, refuseAt, wasBuilt } from "../caps.ts";
import type { BuildParams } from "../kind.ts";
import { completed, isAnswered, refTo } from "../loop.ts";
import type { Plan } from "../plan.ts";
import { lastBuildJob, saveRound } from "../records.ts";
import { builderOf, inspectorsOf } from "../roles.ts";
import { buildPrompt } from "./prompts.ts";
import { proofOf, refuseSecondStep, requestFor, type Step, type StepTerms } from "./step.ts";

export type BuilderFlags = AccessFlags & Pick<TurnFlags, "cli">;

/** Also checks that the inspector will be able to take the builder's work, before any of it is paid for. */
export function chooseBuilder(
  { loop, settings, allowUnverified }: Omit<StepTerms, "limits">,
  flags: BuilderFlags,
): ResolvedAgent {
  const named = builderOf(loop);
  const choice = { agent: named.agent, ...chooseModel(settings, "build", named.agent, named.model) };
  checkLoopModel(choice, { allowUnverified });
  if (loop.inspect)
    chooseReviewers(inspectorsOf(loop, settings), () => [expectedVendor(choice)], {
      role: "inspect",
      settings,
      allowUnverified,
    });
  const builder = resolveAgent(settings, "build", {
    ...named,
    cli: flags.cli,
    access: chooseAccess(choice.agent, flags, settings),
  });
  if (writes(builder)) return builder;
  throw usageError("claudor.access is read-only, so no agent may build.", {
    op: "config",
    key: "access",
    value: "default",
  });
}

/** Builds the plan. Once it has been built, this is a fix round, in the builder's own session. */
export async function startBuild(
  step: Step,
  plan: Plan,
  options: BuilderFlags & { feedback: string | null },
): Promise<Job> {
  const { loop, source, settings } = step;
  refuseSecondStep(loop);
  const worker = chooseBuilder(step, options);
  const last = lastBuildJob(loop);
  if (last) requireEnded(last);
  const isFix = wasBuilt(loop, plan, last);
  if (isFix) refuseAt(fixStop(loop));

  const { fixes, answers } = await whatToFix(step, last, options.feedback);
  if (isFix && !fixes && !last?.error && !last?.conflicts.length) {
    throw usageError(
      "This plan is built, and no finding or failed proof is open.",
      advice`Say what to change with ${option("feedback")}.`,
    );
  }

  const sameSession =
    last?.agent === worker.agent &&
    last.spec.folder === loop.folder &&
    last.error?.code !== "session_lost" &&
    !last.discarded;
  // Work that was paid for is carried on even by a new session.
  const previous = last && (sameSession || hasUnappliedChange(last)) ? last : undefined;
  const resumeBase = previous && (await resumeBaseFor(step, previous));
  const knowsPlan = sameSession && sessionHasBegun(last) && loop.builds.at(-1)?.sha256 === plan.sha256;
  const round = { fixes: Number(isFix), sha256: plan.sha256, answers };
  const params: BuildParams = {
    loop: refTo(loop),
    round,
    feedback: options.feedback,
    log: loop.log ? displayPath(source.repo.cwd, loop.log) : undefined,
    proof: proofOrder(loop.proof, settings),
    fixRounds: Math.max(0, loop.limits.fixRounds - fixesUsed(loop) - round.fixes),
    // A host's checkout may hold earlier rounds of the change.
    proofBase: step.parent || step.scope.files.length === 0 ? undefined : await startingTree(step.scope),
    reviewer: null,
    apply: !step.parent,
    unresolved: resumeBase?.unresolved,
    refreshed: resumeBase?.refreshed,
  };
  const budget = announceBudget(mostTurns(params), step.limits, step, mostRuns(params));
  const job = await startJob({
    ...requestFor(step),
    source: { ...source, snapshot: resumeBase?.snapshot ?? source.snapshot },
    role: "build",
    title: `${isFix ? "Fix" : "Build"} ${displayPath(source.repo.cwd, plan.path)}`,
    task: paragraphs(!knowsPlan && buildPrompt(plan.text), fixes),
    kind: "build",
    params,
    worker,
    place: "workspace",
    previous,
    newSession: !sameSession,
    carried: resumeBase?.carried,
    warnings: resumeBase?.warnings,
    folder: loop.folder,
    setup: settings.get("setup"),
    result: budget,
  });
  saveRound(loop, "builds", { ...round, job: job.id, state: "running" });
  return job;
}

/** What is open for the builder, as a prompt, and the inspection that this answers. */
async function whatToFix(
  step: Step,
  last: Job | undefined,
  feedback: string | null,
): Promise<{ fixes: string; answers?: string }> {
  const { loop } = step;
  const inspection = completed(loop.inspections).at(-1);
  const isOpen = inspection && inspection.review?.verdict !== "APPROVED" && !isAnswered(loop, inspection);
  const findings = (isOpen && inspection.review?.findings) || [];
  const latest = last && hasUnappliedChange(last) ? latestProof(last) : null;
  const ownProof = latest && standingOf(latest) === "failed" ? latest : null;
  const failedProof = ownProof ?? ((await proofOf(step)) === "failed" ? loop.proved : null);
  const fixes = paragraphs(
    failedProof && proofFailed(failedProof),
    findings.length > 0 && findingsToFix({ findings }),
    feedback && `From the plan's author:\n${quoted("feedback", feedback)}`,
  );
  return { fixes, answers: findings.length > 0 ? inspection?.job : undefined };
}

/** A change that has not reached the checkout is carried on. Otherwise the builder starts from the step's snapshot. */
async function resumeBaseFor({ source, parent }: Step, previous: Job): Promise<ResumeBase> {
  if (!hasUnappliedChange(previous)) return { snapshot: source.snapshot, refreshed: true };
  // The unattended loop keeps to its own snapshot, whatever the user does meanwhile.
  return await findResumeBase(previous, source.repo, {
    rebase: !parent && previous.base !== source.snapshot.tree,
    writing: true,
  });
}
