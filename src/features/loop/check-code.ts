// Whether the code is approved and proved, by whichever commands.

import { advice, type NextAction, option } from "../../advice.ts";
import { loadSettings } from "../../config/settings.ts";
import type { Repo } from "../../git/repo.ts";
import { describeProof, isYes, type Proof, type Standing, standingOf } from "../../jobs/proof.ts";
import { describeScope } from "../../jobs/review.ts";
import { findProject } from "../../store/projects.ts";
import { listSome } from "../../text/count.ts";
import { approves, coveringApprovals, standingOn } from "../../verify/approvals/coverage.ts";
import { judgementOf } from "../../verify/approvals/note.ts";
import {
  inOrder,
  type Judgement,
  type PlanVersion,
  readApprovals,
  withJudgement,
} from "../../verify/approvals/record.ts";
import { isSignedBy } from "../../verify/authorship/code.ts";
import { type CodeScope, changesSince, summaryOf } from "../../verify/scope.ts";
import { displayPath } from "../../workspace/paths.ts";
import { checkoutScope, finishedRound, type ScopeOptions } from "./code-scope.ts";
import { type Check, judge, no, withLimitations } from "./judge.ts";
import type { Loop } from "./loop.ts";
import { withAgreedProof } from "./records.ts";

const INSPECT: NextAction = { op: "inspect" };
const INSPECTION = { what: "inspection", subject: "The code", fix: INSPECT };

export const NOTHING_PROVED = "No proof is agreed, so nothing was proved.";
export const NAME_THE_BASE = advice`Name that branch with ${option("base", "<branch>")}, or once for all: ${{ op: "config", key: "base", example: "<branch>" }}`;

export interface CodeQuestion {
  scope: CodeScope;
  loop?: Loop;
  /** The loop's plan as it is now. */
  plan?: PlanVersion | null;
  /** Whether only an inspection that had this plan will do. */
  forPlan?: boolean;
  /** The `proof` setting. */
  proof?: string | null;
  allowUnverified?: boolean;
}

export async function checkCheckout(
  repo: Repo,
  options: ScopeOptions,
  question: Omit<CodeQuestion, "scope" | "proof">,
): Promise<Check> {
  const loading = loadSettings(repo.cwd);
  const [settings, { scope }] = await Promise.all([
    loading,
    checkoutScope(repo, question.loop, loading, options),
  ]);
  const loop = withAgreedProof(question.loop, settings);
  const check = await checkCode({ ...question, scope, loop, proof: settings.get("proof") });
  const { head, base, tree, fingerprint } = scope;
  if (!check.approved || options.staged || !head || head === base.commit) return check;
  // A push would take the commits, without a fix that was left uncommitted.
  return (await fingerprint(head)) === (await fingerprint(tree))
    ? check
    : { ...check, message: `${check.message} That includes uncommitted work: HEAD alone is not approved.` };
}

export async function checkCode(question: CodeQuestion): Promise<Check> {
  const { scope, loop } = question;
  if (loop && !loop.inspect)
    return no("not_reviewed", "Inspection is turned off in this loop, so no code is approved.", INSPECT);
  if (scope.base.doubt) return no("base_unknown", scope.base.doubt, NAME_THE_BASE);
  const chain = await findApprovals(question);
  const approvals = Array.isArray(chain) ? chain : [];
  const result = Array.isArray(chain) ? await withProof(question, chain) : chain;
  const limitations = [...new Set(approvals.flatMap(({ review }) => review?.limitations ?? []))];
  const left_out = [...new Set(approvals.flatMap(({ review }) => review?.scope?.left_out ?? []))];
  const summary = { ...summaryOf(scope), left_out };
  const message = withLimitations(`${result.message} Scope: ${describeScope(summary)}.`, limitations);
  return { ...result, message, scope: summary, limitations };
}

/** The record, and the loop's last round, which nobody recorded if it crashed or 0.1 ran it. */
async function judgementsFor(scope: CodeScope, loop?: Loop): Promise<Judgement[]> {
  const { judgements } = readApprovals(scope.repo);
  const last = loop?.inspections.at(-1);
  if (!loop || !last || last.state === "running") return judgements;
  const own = await judgementOf(scope.fingerprint, finishedRound(loop, last));
  return inOrder(withJudgement(judgements, own));
}

/** The approvals that cover the scope, latest first, or why there are none. */
async function findApprovals(question: CodeQuestion): Promise<Judgement[] | Check> {
  const { scope, loop, plan, allowUnverified } = question;
  const round = loop?.inspections.at(-1);
  if (round?.state === "running") return judge(round, INSPECTION);
  const [judgements, present] = await Promise.all([
    judgementsFor(scope, loop),
    scope.fingerprint(scope.tree),
  ]);
  const standing = standingOn(judgements, present);
  const [last] = standing;
  const here = findProject(scope.repo.cwd);
  if (!last)
    return whyNone(scope, round ?? judgements.findLast((each) => each.project === here && approves(each)));
  if (!approves(last)) return judge(last, INSPECTION);

  const name = plan && displayPath(loop?.root ?? scope.repo.cwd, plan.path);
  const hadPlan = standing.some((each) => each.plan?.path === name && each.plan?.sha256 === plan?.sha256);
  if (plan && !hadPlan && (question.forPlan || (last.plan && last.asker === loop?.id)))
    return no("approval_stale", `The code was not inspected against ${name} as it is now.`, INSPECT);
  const chain = await coveringApprovals(scope, judgements);
  if (!chain) {
    const message = `Job ${last.job} approved only the end of this change, so it may have missed code.`;
    return no("wrong_base", message, INSPECT);
  }
  const checks = chain.map((each) => judge(each, { ...INSPECTION, allowUnverified }));
  return checks.find(({ approved }) => !approved) ?? (await refuseOwnWork(scope, chain)) ?? chain;
}

/** Commits can name an author whom nobody knew of when the reviewer was chosen. */
async function refuseOwnWork(scope: CodeScope, chain: Judgement[]): Promise<Check | null> {
  const [vendor, another] = new Set(chain.flatMap(({ reviewers = [] }) => reviewers));
  if (!vendor || another || !(await isSignedBy(scope, vendor))) return null;
  const message = `The commits name ${vendor} as an author, and no other vendor has approved them.`;
  return no("not_independent", message, INSPECT);
}

async function whyNone(
  scope: CodeScope,
  last: Pick<Judgement, "job" | "tree" | "review" | "error" | "allowUnverified"> | undefined,
): Promise<Check> {
  if (!last || !approves(last)) return judge(last, INSPECTION);
  // Its tree may have been pruned.
  const changed = await changesSince(scope, last.tree).catch(() => []);
  const message =
    changed.length > 0
      ? `These differ from what was inspected: ${listSome(changed)}.`
      : "The files differ from what was inspected.";
  return no("approval_stale", message, INSPECT);
}

async function withProof(question: CodeQuestion, chain: Judgement[]): Promise<Check> {
  const { scope, loop } = question;
  const last = chain[0] as Judgement;
  // One unverified link makes the whole so.
  const weakest = chain.find(({ review }) => review?.independence !== "independent") ?? last;
  const verdict = judge(weakest, { ...INSPECTION, allowUnverified: true });
  const say = (words: string): Check => ({ ...verdict, message: `${verdict.message} ${words}` });
  const runs = readApprovals(scope.repo).proofs.filter(({ to }) => to === last.to);
  const usual = loop?.proof ?? question.proof;
  const isLoops = loop && (loop.proofGiven || last.asker === loop.id);
  const command = isLoops ? loop.proof : (last.proof ?? usual ?? runs.at(-1)?.proof.command);
  if (!command) return say(NOTHING_PROVED);

  // Controls from any other base would overlook a part of the change.
  const starts = [null, await scope.fingerprint(scope.base.tree), ...chain.map(({ from }) => from)];
  const recorded = runs.findLast(
    ({ proof, from, folder }) =>
      proof.command === command && starts.includes(from) && (!isLoops || folder === loop.folder),
  );
  const proved = (loop?.proof === command && (await loopsProof(loop, scope))) || recorded?.proof;
  const again: NextAction = { op: "proof", example: command === usual ? undefined : command };
  if (!proved) return no("proof_missing", `The proof \`${command}\` has not run on this code.`, again);
  const result = describeProof(proved);
  if (isYes(proved, last.review)) return say(`The proof ${result}.`);
  return standingOf(proved) === "doubted"
    ? no("proof_doubted", `The proof \`${command}\` ${result}. The inspector was not told so.`, INSPECT)
    : no("proof_failed", `On this code, the proof \`${command}\` ${result}.`, again);
}

export type ProofState = Standing | "missing" | "none";

export async function checkProof(loop: Loop, scope: CodeScope): Promise<ProofState> {
  if (!loop.proof) return "none";
  const proved = await loopsProof(loop, scope);
  return proved ? standingOf(proved) : "missing";
}

/** The loop's latest run of its proof, if that was on these files and from this base. */
async function loopsProof({ key, proof, proved }: Loop, scope: CodeScope): Promise<Proof | null> {
  const same = async (a: string, b: string): Promise<boolean> =>
    a === b || (await scope.fingerprint(a)) === (await scope.fingerprint(b));
  if (proved?.command !== proof || !(await same(proved.tree, scope.tree))) return null;
  // An unattended loop has only one base.
  return key.startsWith("job:") || !proved.base || (await same(proved.base, scope.base.tree)) ? proved : null;
}
