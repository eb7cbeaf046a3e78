import { existsSync } from "node:fs";
import { join } from "node:path";
import { findRoot } from "../git/find-root.ts";
import { openRepo, type Repo } from "../git/repo.ts";
import type { Review } from "../jobs/review.ts";
import { listSome } from "../text/count.ts";
import { readBytes } from "../text/read-text.ts";
import { shellQuote } from "../text/shell-quote.ts";
import { codeChanges, snapshotCode, stagedChanges } from "./code.ts";
import type { Loop, VerdictRound } from "./loop.ts";
import { absolutePath, DEFAULT_PLAN, displayPath, type Plan, sha256 } from "./plan.ts";
import { loopAt } from "./records.ts";

export type Check =
  | { approved: true; independence: Review["independence"]; job: string; message: string }
  | { approved: false; code: string; message: string; fix: string };

export interface CheckOptions {
  cwd: string;
  plan?: string;
  code?: boolean;
  staged?: boolean;
  allowUnverifiedModel?: boolean;
}

/** Whether an approval holds right now. With both `plan` and `code`, both must. */
export async function check(options: CheckOptions): Promise<Check> {
  const { cwd, plan, allowUnverifiedModel } = options;
  const code = options.code || options.staged;
  const { root } = findRoot(cwd);
  const loop = await loopAt(root);
  if (!code || plan !== undefined) {
    const path = planPath(cwd, loop, plan);
    const hash = existsSync(path) ? sha256(await readBytes(path, "The plan")) : "";
    const planCheck = checkPlan(loop, root, { path, sha256: hash }, allowUnverifiedModel);
    if (!code || !planCheck.approved) return planCheck;
  }
  const repo = await openRepo(cwd);
  if (options.staged && loop)
    return checkCode(loop, (tree) => stagedChanges(repo, loop, tree), allowUnverifiedModel);
  return checkCode(loop, loop ? await changesSince(repo, loop) : async () => [], allowUnverifiedModel);
}

export function planPath(cwd: string, loop: Loop | undefined, flag?: string): string {
  if (flag !== undefined) return absolutePath(cwd, flag);
  const nearby = absolutePath(cwd, DEFAULT_PLAN);
  return loop?.plan ?? (existsSync(nearby) ? nearby : join(findRoot(cwd).root, DEFAULT_PLAN));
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
  plan: Omit<Plan, "text">,
  allowUnverified?: boolean,
): Check {
  const name = displayPath(root, plan.path);
  const fix = `claudor review --plan ${shellQuote(plan.path === join(process.cwd(), name) ? name : plan.path)}`;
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

export async function checkCode(
  loop: Loop | undefined,
  changes: Changes,
  allowUnverified?: boolean,
): Promise<Check> {
  const fix = "claudor inspect";
  if (loop && !loop.inspect)
    return no("not_reviewed", "Inspection is turned off in this loop, so no code is approved.", fix);
  const last = loop?.inspections.at(-1);
  const verdict = judge(last, { what: "inspection", subject: "The code", fix, allowUnverified });
  if (!verdict.approved || !loop || !last) return verdict;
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
  const proof = loop.proved?.tree === last.tree ? proofOn(loop, []) : await checkProof(loop, changes);
  if (proof === "passed") return { ...verdict, message: `${verdict.message} The proof passed on it.` };
  return no(
    `proof_${proof}`,
    `The proof \`${loop.proof}\` ${proof === "failed" ? "failed" : "has not run"} on this code.`,
    "claudor proof",
  );
}

type ProofState = "passed" | "failed" | "missing";

export async function checkProof(loop: Loop, changes: Changes): Promise<ProofState> {
  return proofOn(loop, loop.proved ? await changes(loop.proved.tree) : []);
}

function proofOn({ proof, proved }: Loop, changed: string[]): ProofState {
  if (proved?.command !== proof || changed.length > 0) return "missing";
  return proved?.passed ? "passed" : "failed";
}

/** Only the latest round speaks: one that failed, or is still running, voids any approval before it. */
function judge(
  round: VerdictRound | undefined,
  {
    what,
    subject,
    fix,
    allowUnverified,
  }: { what: string; subject: string; fix: string; allowUnverified?: boolean },
): Check {
  if (!round) return no("not_reviewed", `${subject} has had no ${what} in this repository.`, fix);
  const { job, state, review, error } = round;
  if (state === "running")
    return no("still_running", `The ${what} ${job} is still running.`, `claudor wait ${job}`);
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
    "Review with a model that can be identified, or add --allow-unverified-model.",
  );
}

function no(code: string, message: string, fix: string): Check {
  return { approved: false, code, message, fix };
}
