import { advice, option } from "../../../advice.ts";
import { ClaudorError } from "../../../errors.ts";
import type { Job } from "../../../jobs/job.ts";
import { latestInThread } from "../../../jobs/records.ts";
import { asCorrection, deliveredSteers } from "../../../jobs/steering/steers.ts";
import { plural } from "../../../text/count.ts";
import { findOpenFindings } from "../../../verify/approvals/open-findings.ts";
import type { Given } from "../../../verify/approvals/record.ts";
import type { Authorship } from "../../../verify/authorship/code.ts";
import { everyAuthor } from "../../../verify/authorship/code.ts";
import { hostAuthors, hostModelWarnings } from "../../../verify/authorship/host.ts";
import { mostProofRuns, proofOrder } from "../../../verify/proof/order.ts";
import type { ReviewerFlags } from "../../../verify/review/choose-reviewers.ts";
import type { ReviewOrder } from "../../../verify/review/kind.ts";
import { inspectionPrompt, paragraphs } from "../../../verify/review/prompts.ts";
import { startReview } from "../../../verify/review/review-job.ts";
import { startingTree, summaryOf } from "../../../verify/scope.ts";
import { displayPath } from "../../../workspace/paths.ts";
import { announceBudget } from "../../delegate/options.ts";
import { inspectionStop, inspectionsOf, refuseAt, revisions } from "../caps.ts";
import { NOTHING_PROVED } from "../check-code.ts";
import { differOnlyInBranch, workOf } from "../code-scope.ts";
import type { InspectionParams } from "../kind.ts";
import { completed, type InspectionRound, type Loop, refTo } from "../loop.ts";
import type { Plan } from "../plan.ts";
import { changeLoop, jobOf, saveRound } from "../records.ts";
import { chooseInspectors } from "./inspectors.ts";
import { proofOf, refuseSecondStep, requestFor, type Step } from "./step.ts";

export interface InspectionOptions extends ReviewerFlags {
  authorship: Authorship;
  plan: Plan | null;
  /** The builder's answers to the open findings. */
  feedback: string | null;
  focus?: string;
}

/** Starts an inspection in a fresh session, with the agreed proof beside it unless that has passed on this code. */
export async function startInspection(step: Step, options: InspectionOptions): Promise<Job> {
  const { source, scope, settings } = step;
  const { authorship, focus, plan } = options;
  const { tree, head } = source.snapshot;
  let { loop } = step;
  refuseSecondStep(loop);
  if (authorship.size === 0) {
    throw new ClaudorError(
      "no_change",
      `No code has changed since ${scope.base.name}, so there is nothing to inspect.`,
      {
        fix:
          loop.plan && loop.base
            ? "Build the plan first."
            : advice`Name an earlier commit with ${option("base")}.`,
      },
    );
  }
  const work = workOf(loop, scope);
  const base = await startingTree(scope);
  const { earlier, given } = await stillOpen(step, { work, base, feedback: options.feedback });
  loop = withCarriedRounds(loop, { work, given, authorship });
  refuseAt(inspectionStop(loop, work));

  const chosen = chosenReviewers(loop, lastIfCarried(loop, given)?.work ?? work, options);
  const members = chooseInspectors(step, authorship, { ...options, ...chosen });
  const proven = ["passed", "doubted"].includes(await proofOf(step));
  const round = {
    base,
    tree,
    work,
    commit: scope.base.commit,
    head: step.parent ? undefined : head,
    given,
    plan: plan ? { path: displayPath(loop.root, plan.path), sha256: plan.sha256 } : undefined,
    at: new Date().toISOString(),
    allowUnverified: !!step.allowUnverified,
  };
  const params: InspectionParams = {
    loop: refTo(loop),
    round,
    snapshot: source.snapshot,
    proof: proven ? null : proofOrder(loop.proof, settings),
  };
  const number = revisions(inspectionsOf(loop, work)).length + 1;
  const result = { round: number, inspected_from: base };
  const hostWrote = everyAuthor(authorship).some((author) => hostAuthors(loop).includes(author));
  const knownProof = proven ? loop.proved : null;
  const order: ReviewOrder = {
    authors: [],
    diff: { from: base, to: tree },
    scope: summaryOf(scope),
    commits: round.commit && head ? { from: round.commit, to: head } : undefined,
    proof: knownProof,
    earlier,
  };
  const builds = loop.builds.flatMap((build) => jobOf(build) ?? []);
  const corrections = builds.flatMap(deliveredSteers).map(asCorrection);
  const job = await startReview({
    ...requestFor(step),
    role: "inspect",
    title: `${plural(authorship.size, "file")}, round ${number}${focus ? `: ${focus}` : ""}`,
    task: inspectionPrompt({ intent: paragraphs(plan?.text, ...corrections), focus }),
    knownProof,
    announce: (parts) =>
      members.length * parts > 1 || params.proof
        ? announceBudget(
            members.length * parts * (params.proof ? 4 : 2),
            step.limits,
            step,
            mostProofRuns(params.proof),
          )
        : undefined,
    warnings: [
      ...(hostWrote && !step.parent ? hostModelWarnings(loop) : []),
      ...(plan && !loop.proof ? [NOTHING_PROVED] : []),
    ],
    kind: "inspect",
    params: { ...params, members, order },
    result,
  });
  changeLoop(loop, () => ({ chosen: { work, flags: chosen } }));
  saveRound(loop, "inspections", { ...round, job: job.id, state: "running" });
  return job;
}

/** Rounds go with their findings to a branch that was renamed, or made for the same work, so the cap counts on. */
function withCarriedRounds(
  loop: Loop,
  { work, given, authorship }: { work: string; given: Given; authorship: Authorship },
): Loop {
  if (inspectionsOf(loop, work).length > 0) return loop;
  const earlier = completed(loop.inspections).findLast(
    (round) => isCarried(round, given) && round.review?.findings.some(({ path }) => authorship.has(path)),
  )?.work;
  if (!earlier || !differOnlyInBranch(work, earlier)) return loop;
  const rename = <T extends { work?: string }>(each: T): T =>
    each.work === earlier ? { ...each, work } : each;
  const renamed = changeLoop(loop, ({ inspections, chosen }) => ({
    inspections: inspections.map(rename),
    chosen: chosen && rename(chosen),
  }));
  return { ...loop, inspections: (renamed ?? loop).inspections, chosen: (renamed ?? loop).chosen };
}

function isCarried({ job }: InspectionRound, { rechecked, followed }: Given): boolean {
  return [...rechecked, ...followed].some((key) => key.startsWith(`${job}-`));
}

/** Asking again must not mean asking someone else, unless the user says so. */
function chosenReviewers(
  { chosen }: Loop,
  work: string,
  { agent, with: panel, model, effort }: ReviewerFlags,
) {
  const earlier = chosen?.work === work ? chosen.flags : {};
  if (agent !== undefined || panel !== undefined || model !== undefined)
    return { agent, with: panel, model, effort };
  return { ...earlier, effort: effort ?? earlier.effort };
}

/** The findings of the last REVISE on this work, and those that any command has left open on it. */
async function stillOpen(
  { loop, source }: Step,
  { work, base, feedback }: { work: string; base: string; feedback: string | null },
): Promise<{ earlier: ReviewOrder["earlier"]; given: Given }> {
  const round = revisions(inspectionsOf(loop, work)).at(-1);
  const known = round?.review?.findings ?? [];
  const { others, given } = await findOpenFindings(source.repo, { ...source.snapshot, base, known });
  const findings = [...known, ...others];
  const asked = round ?? lastIfCarried(loop, given);
  const fix = asked && jobOf(loop.builds.findLast(({ answers }) => answers === asked.job));
  const answers = feedback ?? ((fix && latestInThread(fix).answer) || null);
  return { earlier: findings.length > 0 ? { findings, answers } : undefined, given };
}

/** The loop's last round, if its findings have come along, as they do to a branch that was made or renamed since. */
function lastIfCarried({ inspections }: Loop, given: Given): InspectionRound | undefined {
  const last = completed(inspections).at(-1);
  return last && isCarried(last, given) ? last : undefined;
}
