import { advice, option } from "../../../advice.ts";
import { ClaudorError } from "../../../errors.ts";
import type { Job } from "../../../jobs/job.ts";
import { plural } from "../../../text/count.ts";
import type { Authorship } from "../../../verify/authorship/code.ts";
import { everyAuthor } from "../../../verify/authorship/code.ts";
import { hostAuthors, hostModelWarnings } from "../../../verify/authorship/host.ts";
import { mostProofRuns, proofOrder } from "../../../verify/proof/order.ts";
import type { ReviewerFlags } from "../../../verify/review/choose-reviewers.ts";
import { inspectionPrompt } from "../../../verify/review/prompts.ts";
import { startReview } from "../../../verify/review/review-job.ts";
import { announceBudget } from "../../delegate/options.ts";
import { inspectionStop, inspectionsUsed, refuseAt } from "../caps.ts";
import type { InspectionParams } from "../kind.ts";
import { refTo } from "../loop.ts";
import { saveRound } from "../records.ts";
import { chooseInspectors } from "./inspectors.ts";
import { proofOf, refuseSecondStep, requestFor, type Step } from "./step.ts";

export interface InspectionOptions extends ReviewerFlags {
  /** The tree that the change is measured from. */
  base: string;
  authorship: Authorship;
  plan: string | null;
  focus?: string;
}

/** Starts an inspection in a fresh session, with the agreed proof beside it unless that has passed on this code. */
export async function startInspection(step: Step, options: InspectionOptions): Promise<Job> {
  const { loop, source, settings } = step;
  const { base, authorship, focus } = options;
  const { tree } = source.snapshot;
  refuseSecondStep(loop);
  if (authorship.size === 0) {
    throw new ClaudorError("no_change", "No code has changed, so there is nothing to inspect.", {
      fix: loop.base ? "Build the plan first." : advice`Name an earlier commit with ${option("base")}.`,
    });
  }
  refuseAt(inspectionStop(loop, base));

  const members = chooseInspectors(step, authorship, options);
  const proven =
    ["passed", "doubted"].includes(await proofOf(step)) &&
    (!!step.parent || (loop.proved?.base ?? base) === base);
  const round = { base, tree, allowUnverified: !!step.allowUnverified };
  const params: InspectionParams = {
    loop: refTo(loop),
    round,
    snapshot: source.snapshot,
    proof: proven ? null : proofOrder(loop.proof, settings),
  };
  const number = inspectionsUsed(loop, base) + 1;
  const result = { round: number, inspected_from: base };
  const hostWrote = everyAuthor(authorship).some((author) => hostAuthors(loop).includes(author));
  const knownProof = proven ? loop.proved : null;
  const job = await startReview({
    ...requestFor(step),
    role: "inspect",
    title: `${plural(authorship.size, "file")}, round ${number}${focus ? `: ${focus}` : ""}`,
    task: inspectionPrompt({ intent: options.plan, focus }),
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
    warnings: hostWrote && !step.parent ? hostModelWarnings(loop) : [],
    kind: "inspect",
    params: { ...params, members, order: { authors: [], diff: { from: base, to: tree }, proof: knownProof } },
    result,
  });
  saveRound(loop, "inspections", { ...round, job: job.id, state: "running" });
  return job;
}
