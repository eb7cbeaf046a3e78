import { findingsToFix, proofFailed } from "../delegate/brief.ts";
import { type Footing, findFooting } from "../delegate/footing.ts";
import { type AccessFlags, announceBudget, chooseAccess, proofOrder } from "../delegate/options.ts";
import { usageError } from "../errors.ts";
import { chooseModel, chooseWorker, type Worker } from "../jobs/choose-agent.ts";
import { requireEnded } from "../jobs/find.ts";
import { hasUnappliedChange, type Job, writes } from "../jobs/job.ts";
import { selectJobs, threadOf } from "../jobs/records.ts";
import { startJob } from "../jobs/start.ts";
import { checkLoopModel } from "../review/independence.ts";
import { paragraphs, quoted } from "../review/prompts.ts";
import { expectedVendor } from "../review/vendor.ts";
import { fixesUsed, fixStop } from "./caps.ts";
import { type BuildRound, completed, type Loop, refTo } from "./loop.ts";
import { displayPath, type Plan } from "./plan.ts";
import { buildPrompt } from "./prompts.ts";
import { saveRound } from "./records.ts";
import { chooseReviewers } from "./reviewers.ts";
import { builderOf, inspectorsOf } from "./roles.ts";
import { refuseSecondStep, requestFor, type Step, stopError } from "./step.ts";
import type { BuildParams } from "./works.ts";

export interface BuilderFlags extends AccessFlags {
  cli?: string;
}

/** Also checks that the inspector will be able to take the builder's work, before any of it is paid for. */
export function chooseBuilder(
  { loop, settings, allowUnverified }: Omit<Step, "source" | "limits">,
  flags: BuilderFlags,
): Worker {
  const casting = builderOf(loop);
  const choice = { agent: casting.agent, ...chooseModel(settings, "build", casting.agent, casting.model) };
  checkLoopModel(choice, { allowUnverified });
  if (loop.inspect)
    chooseReviewers(inspectorsOf(loop), () => [expectedVendor(choice)], {
      role: "inspect",
      settings,
      allowUnverified,
    });
  const builder = chooseWorker(settings, "build", {
    ...casting,
    cli: flags.cli,
    access: chooseAccess(casting.agent, flags, settings),
  });
  if (writes(builder)) return builder;
  throw usageError("claudor.access is read-only, so no agent may build.", "claudor config access default");
}

/** The latest job of the loop's builder, which `resume` may have carried further. */
export function lastBuildJob(loop: Loop): Job | undefined {
  const [job] = selectJobs("id = ?", loop.builds.at(-1)?.job ?? "");
  return job && threadOf(job).at(-1);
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
  const isFix = completed(loop.builds).some(({ sha256 }) => sha256 === plan.sha256);
  const stop = isFix && fixStop(loop);
  if (stop) throw stopError(stop);

  const last = lastBuildJob(loop);
  const previous =
    last?.agent === worker.agent && last.error?.code !== "session_lost" ? requireEnded(last) : undefined;
  const inspection = completed(loop.inspections).at(-1);
  const unanswered =
    inspection?.review?.verdict !== "APPROVED" &&
    !completed(loop.builds).some(({ answers }) => answers === inspection?.job);
  const findings = (unanswered && inspection?.review?.findings) || [];
  const failedProof = previous?.proof?.passed === false && !previous.applied ? previous.proof : null;
  const fixes = paragraphs(
    failedProof && proofFailed(failedProof),
    findings.length > 0 && findingsToFix({ findings }),
    options.feedback && `From the plan's author:\n${quoted("feedback", options.feedback)}`,
  );
  if (isFix && !fixes && !previous?.error && !previous?.conflicts.length) {
    throw usageError(
      "This plan is built, and no finding or failed proof is open.",
      "Say what to change with --feedback <file>.",
    );
  }

  const footing = previous && (await footingFor(step, previous));
  const knowsPlan =
    previous && previous.inner.heard !== "never" && loop.builds.at(-1)?.sha256 === plan.sha256;
  const round: Omit<BuildRound, "job" | "state"> = {
    fixes: Number(isFix),
    sha256: plan.sha256,
    answers: findings.length > 0 ? inspection?.job : undefined,
  };
  const params: BuildParams = {
    loop: refTo(loop),
    round,
    feedback: options.feedback,
    proof: proofOrder(loop.proof, settings),
    fixRounds: Math.max(0, loop.limits.fixRounds - fixesUsed(loop) - round.fixes),
    reviewer: null,
    apply: !step.parent,
    unresolved: footing?.unresolved,
    refreshed: footing?.refreshed,
  };
  const details = announceBudget(params.proof ? 1 + params.fixRounds : 1, step.limits, step);
  const job = await startJob({
    ...requestFor(step),
    source: { ...source, snapshot: footing?.snapshot ?? source.snapshot },
    role: "build",
    title: `${isFix ? "Fix" : "Build"} ${displayPath(source.repo.cwd, plan.path)}`,
    task: paragraphs(!knowsPlan && buildPrompt(plan.text), fixes),
    work: { name: "build", params },
    worker,
    place: "workspace",
    previous,
    patch: {
      ...footing?.patch,
      inner: {
        ...footing?.patch.inner,
        ...step.limits,
        folder: loop.folder,
        setup: settings.get("setup"),
        details,
      },
    },
  });
  saveRound(loop, "builds", { ...round, job: job.id, state: "running" });
  return job;
}

/** A change that has not reached the checkout is carried on. Otherwise the builder starts from the step's snapshot. */
async function footingFor({ source, parent }: Step, previous: Job): Promise<Footing> {
  if (!hasUnappliedChange(previous)) return { snapshot: source.snapshot, patch: {}, refreshed: true };
  // The unattended loop keeps to its own snapshot, whatever the user does meanwhile.
  return await findFooting(previous, source.repo, {
    rebase: !parent && previous.base !== source.snapshot.tree,
    writing: true,
  });
}
