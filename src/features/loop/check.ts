import { join } from "node:path";
import { type Advice, advice, type NextAction, option } from "../../advice.ts";
import { loadSettings } from "../../config/settings.ts";
import { type Failure, fixed } from "../../errors.ts";
import { openRepo, type Repo } from "../../git/repo.ts";
import { describeProof, isYes, type Standing, standingOf } from "../../jobs/proof.ts";
import type { Review } from "../../jobs/review.ts";
import type { Options } from "../../operations/catalog.ts";
import { listSome } from "../../text/count.ts";
import { codeChanges, snapshotCode, stagedChanges } from "../../verify/scope.ts";
import { displayPath } from "../../workspace/paths.ts";
import type { Loop, VerdictRound } from "./loop.ts";
import { type PlanVersion, planPath, planVersion } from "./plan.ts";
import { loopIn } from "./records.ts";

export type Check =
  | { approved: true; independence: Review["independence"]; job: string; message: string }
  | ({ approved: false } & Failure);

export type CheckOptions = Options<"check">;

const INSPECTION = { what: "inspection", subject: "The code", fix: { op: "inspect" } } as const;

/** Whether an approval holds right now. With both `plan` and `code`, both must. */
export async function check(options: CheckOptions): Promise<Check> {
  const { cwd, plan, allowUnverifiedModel } = options;
  const code = options.code || options.staged;
  const [repo, settings] = await Promise.all([openRepo(cwd), loadSettings(cwd)]);
  const loop = await loopIn(repo, settings);
  if (!code || plan !== undefined) {
    const path = planPath(cwd, loop, plan);
    const version = (await planVersion(path)) ?? { path, sha256: "" };
    const planCheck = checkPlan(loop, repo.cwd, version, allowUnverifiedModel);
    if (!code || !planCheck.approved) return planCheck;
  }
  if (!loop) return judge(undefined, INSPECTION);
  const changes: Changes = options.staged
    ? (tree) => stagedChanges(repo, loop, tree)
    : await changesSince(repo, loop);
  return checkCode(loop, changes, allowUnverifiedModel);
}

/** The paths in which the code to be checked differs from a tree. */
export type Changes = (tree: string) => Promise<string[]>;

export async function changesSince(repo: Repo, loop: Loop): Promise<Changes> {
  const present = await snapshotCode(repo, loop);
  return (tree) => codeChanges(repo, loop, tree, present.tree);
}

export function checkPlan(
  loop: Loop | undefined,
  root: string,
  plan: PlanVersion,
  allowUnverified?: boolean,
): Check {
  const name = displayPath(root, plan.path);
  const fix: NextAction = { op: "review", plan: plan.path === join(process.cwd(), name) ? name : plan.path };
  const last = loop?.reviews.at(-1);
  if (last && last.plan !== plan.path) {
    return no("not_reviewed", `The latest review was of ${displayPath(root, last.plan)}, not ${name}.`, fix);
  }
  const verdict = judge(last, { what: "review", subject: name, fix, allowUnverified });
  if (!verdict.approved || last?.sha256 === plan.sha256) return verdict;
  return no(
    "approval_stale",
    `${name} ${plan.sha256 ? "changed" : "was removed"} after it was approved.`,
    fix,
  );
}

export async function checkCode(loop: Loop, changes: Changes, allowUnverified?: boolean): Promise<Check> {
  const { fix } = INSPECTION;
  if (!loop.inspect)
    return no("not_reviewed", "Inspection is turned off in this loop, so no code is approved.", fix);
  const last = loop.inspections.at(-1);
  const verdict = judge(last, { ...INSPECTION, allowUnverified });
  if (!verdict.approved || !last) return verdict;
  if (loop.base && last.base !== loop.base.tree) {
    return no(
      "wrong_base",
      "The latest inspection did not start from the loop's base, so it may have missed code.",
      fix,
    );
  }
  const changed = await changes(last.tree);
  if (changed.length > 0)
    return no("approval_stale", `These differ from what was inspected: ${listSome(changed)}.`, fix);
  if (!loop.proof) return { ...verdict, message: `${verdict.message} No proof is agreed.` };
  const proof = await checkProof(loop, changes);
  if (proof === "missing" || !loop.proved)
    return no("proof_missing", `The proof \`${loop.proof}\` has not run on this code.`, { op: "proof" });
  const result = describeProof(loop.proved);
  if (isYes(loop.proved, last.review))
    return { ...verdict, message: `${verdict.message} The proof ${result}.` };
  return proof === "doubted"
    ? no("proof_doubted", `The proof \`${loop.proof}\` ${result}. The inspector was not told so.`, fix)
    : no("proof_failed", `On this code, the proof \`${loop.proof}\` ${result}.`, { op: "proof" });
}

export type ProofState = Standing | "missing" | "none";

export async function checkProof({ key, proof, proved, base }: Loop, changes: Changes): Promise<ProofState> {
  if (!proof) return "none";
  if (proved?.command !== proof || (await changes(proved.tree)).length > 0) return "missing";
  // Controls from a later base would overlook the first part of the change. An unattended loop has only one.
  const partial = !key.startsWith("job:") && base && proved.base && proved.base !== base.tree;
  return partial ? "missing" : standingOf(proved);
}

/** Only the latest round speaks: one that failed, or is still running, voids any approval before it. */
function judge(
  round: VerdictRound | undefined,
  {
    what,
    subject,
    fix,
    allowUnverified,
  }: { what: string; subject: string; fix: Advice; allowUnverified?: boolean },
): Check {
  if (!round) return no("not_reviewed", `${subject} has no ${what} on record.`, fix);
  const { job, state, review, error } = round;
  if (state === "running")
    return no("still_running", `The ${what} ${job} is still running.`, { op: "wait", job });
  if (state === "failed" || !review)
    return no(
      "review_failed",
      `The latest ${what}, ${job}, gave no verdict. ${error?.message ?? ""}`.trim(),
      fix,
    );
  if (review.verdict !== "APPROVED")
    return no("not_approved", `The latest ${what}, ${job}, said ${review.verdict}.`, fix);
  const { independence } = review;
  if (independence === "independent")
    return {
      approved: true,
      independence,
      job,
      message: `${subject} is approved by another vendor (job ${job}).`,
    };
  const message = `${subject} was approved in job ${job}, but that the reviewer is from another vendor is unverified.`;
  if (round.allowUnverified || allowUnverified) return { approved: true, independence, job, message };
  return no(
    "unverified",
    message,
    advice`Review with a model that can be identified, or add ${option("allowUnverifiedModel")}.`,
  );
}

function no(code: string, message: string, fix: Advice): Check {
  return { approved: false, code, message, ...fixed(fix) };
}
