// The change that a checkout's loop is about, and what its loop adds to the record of approvals.

import type { Settings } from "../../config/settings.ts";
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { type Finished, noteJudgement, noteProof } from "../../verify/approvals/note.ts";
import { changeApprovals, papersOf, readApprovals, targetKey } from "../../verify/approvals/record.ts";
import { type BaseHints, findBase, type Position, readPosition } from "../../verify/base.ts";
import {
  type CodeScope,
  type Start,
  scopeSince,
  snapshotCode,
  stagedTree,
  startAt,
} from "../../verify/scope.ts";
import { displayPath } from "../../workspace/paths.ts";
import type { Source } from "../../workspace/snapshot.ts";
import type { InspectionRound, Loop } from "./loop.ts";
import { planVersion } from "./plan.ts";
import { jobOf } from "./records.ts";

export interface ScopeOptions {
  base?: string;
  /** The index, in place of the files. */
  staged?: boolean;
}

export async function checkoutScope(
  repo: Repo,
  loop: Loop | undefined,
  settings: Settings | Promise<Settings>,
  { base: flag, staged }: ScopeOptions = {},
): Promise<{ source: Source; scope: CodeScope }> {
  const record = readApprovals(repo);
  const papers = papersOf(repo, { ...record, ...(loop && paperwork(loop, record.logs)) });
  const startFor = async (at: Position): Promise<Start> => {
    const branch = targetKey(repo, at.branch);
    const base = await findBase(repo, at, {
      flag,
      remembered: Object.hasOwn(record.targets, branch) ? record.targets[branch] : undefined,
      setting: (await settings).get("base"),
      began: loop?.plan ? await beginningOf(repo, loop) : undefined,
    });
    return startAt(repo, base, papers);
  };
  // In a large checkout, the base is found long before git has looked at every file.
  const [snapshot, early] = await Promise.all([
    snapshotCode(repo, { log: loop?.log ?? null }),
    readPosition(repo).then(async (at) => ({ ...at, start: await startFor(at) })),
  ]);
  const hasMoved = early.head !== snapshot.head || early.branch !== snapshot.branch;
  const start = hasMoved ? await startFor(snapshot) : early.start;
  const tree = staged ? await stagedTree(repo, snapshot.tree) : snapshot.tree;
  const scope = await scopeSince({ repo, snapshot: { ...snapshot, tree } }, start);
  return { source: { repo, snapshot }, scope };
}

/** Names one piece of work: a branch's, and there a plan's. Without either, a new commit starts another. */
export function workOf({ plan, root }: Loop, { branch, base }: CodeScope): string {
  return JSON.stringify([branch, plan ? displayPath(root, plan) : branch && base.target ? "" : base.commit]);
}

export function differOnlyInBranch(work: string, other: string): boolean {
  const [[branch, what], [otherBranch, otherWhat]] = [JSON.parse(work), JSON.parse(other)];
  const planIn = (text: string | null): string | null => (/^[\da-f]*$/.test(text ?? "") ? null : text);
  return branch !== otherBranch && planIn(what) === planIn(otherWhat);
}

/** A branch that `--base` names holds for later steps. A commit narrows only that step, unless there is no other base. */
export async function rememberBase(
  repo: Repo,
  loop: Loop,
  settings: Settings,
  named: CodeScope,
): Promise<void> {
  const { target, commit } = named.base;
  const kept = target ?? ((await checkoutScope(repo, loop, settings)).scope.base.doubt && commit);
  if (kept)
    changeApprovals(repo, ({ targets }) => ({
      targets: { ...targets, [targetKey(repo, named.branch)]: kept },
    }));
}

/** 0.1 stored only the time of a loop's first approval. */
async function beginningOf(repo: Repo, { began, base, reviews }: Loop): Promise<BaseHints["began"]> {
  if (began) return began;
  const snapshot = jobOf(reviews[0])?.spec.snapshot;
  if (snapshot || !base) return snapshot ? { commit: snapshot.head } : undefined;
  const before = `--before=${new Date(Date.parse(base.at) - 1000).toISOString()}`;
  const commit = await git(repo, ["rev-list", "-1", "--first-parent", before, "HEAD"], { accept: [128] });
  return { commit: commit.trim() || null };
}

function paperwork({ root, plan, log }: Loop, logs: string[], sha256: string | null = null) {
  return {
    logs: [...new Set([...logs, ...(log ? [displayPath(root, log)] : [])])],
    ...(plan && { plan: { path: displayPath(root, plan), sha256 } }),
  };
}

/** So that other commands leave the plan and the log out too. */
export function notePaperwork(repo: Repo, loop: Loop): void {
  if (loop.plan) changeApprovals(repo, ({ logs }) => paperwork(loop, logs));
}

export function finishedRound(loop: Loop, round: InspectionRound): Finished {
  const { job, base, tree, head, given, review, error, allowUnverified, commit = null, at = "" } = round;
  // A round of 0.1 has no time, and had the plan of the last review that has none either.
  const reviewed = at ? undefined : loop.reviews.findLast((each) => !each.at);
  const plan = reviewed
    ? { path: displayPath(loop.root, reviewed.plan), sha256: reviewed.sha256 }
    : round.plan;
  const proof = (loop.proofGiven && loop.proof) || undefined;
  return {
    by: "inspection",
    asker: loop.id,
    job,
    at,
    base,
    tree,
    commit,
    head,
    given,
    review,
    error,
    allowUnverified,
    plan,
    proof,
  };
}

/** What the loop knows last goes on counting once it is gone. */
export async function handOver(repo: Repo, loop: Loop): Promise<void> {
  notePaperwork(repo, loop);
  const last = loop.inspections.at(-1);
  if (last && last.state !== "running") await noteJudgement(repo, finishedRound(loop, last));
  if (loop.proved) await noteProof(repo, loop.proved, loop.folder);
  // What was written there since, nobody has read, so it is then a part of the change.
  const isRead = loop.plan && last?.plan?.path === displayPath(loop.root, loop.plan);
  const plan = isRead ? last.plan : loop.plan && (await planVersion(loop.plan));
  changeApprovals(repo, ({ logs, judgements }) => ({
    ...paperwork(loop, logs, plan ? plan.sha256 : "removed"),
    judgements: judgements.map((each) =>
      each.asker === loop.id && loop.proofGiven ? { ...each, proof: loop.proof ?? undefined } : each,
    ),
  }));
}
