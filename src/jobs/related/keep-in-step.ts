// What is recorded of one job can change where others stand. They are told in the same transaction, so that
// every reader needs only a job's own record.
import { jsonAt } from "../../store/damage.ts";
import { isActive, type Job, type JobPatch, patched } from "../job.ts";
import { linesChanged } from "../outcome.ts";
import { isPending, triage } from "../triage.ts";
import { chainsIn } from "./chain.ts";

interface Records {
  selectJobs(clause: string, ...values: (string | number)[]): Job[];
  storedJob(id: string): Job | undefined;
  saveJob(job: Job): Job;
}

const REOPENED: JobPatch = { discarded: false, runtime: { passedOver: false } };

/** After `job` was saved in place of `before`. */
export function keepInStep(before: Job, job: Job, records: Records): void {
  if (isActive(job) && isActive(before)) return;
  if (Bun.deepEquals(factsOf(before), factsOf(job))) return;
  const update = (other: Job, patch: JobPatch): void => {
    const next = patched(other, patch);
    if (!Bun.deepEquals(next, other)) records.saveJob(next);
  };
  const family = (): Job[] => records.selectJobs("family = ? ORDER BY seq", job.spec.rootJob);

  if (!isActive(before) && before.tree === job.tree)
    for (const twin of family().filter((other) => hasSameChange(job, other)))
      update(twin, sharedWith(twin, before, job));

  if (before.applied || job.applied) {
    const relatives = family();
    for (const parent of relatives.filter((other) => isSettledBy(other, job, relatives)))
      update(parent, withLanded(parent, relatives));
    if (!job.applied) for (const maker of makersToReopen(family())) update(maker, REOPENED);
  }

  const followers = `project = ? AND kept AND ${jsonAt("record", "inner.after")} IS NOT NULL ORDER BY +seq`;
  for (const follower of records.selectJobs(followers, job.spec.project))
    update(follower, {
      runtime: {
        blockedBy: blockerOf(follower, records),
        firstChanged: hasFirstChanged(follower, records) || undefined,
      },
    });
}

/** All that another job's standing can depend on. */
function factsOf(job: Job): unknown[] {
  const { tree, proof, conflicts, applied, discarded, resumed_by, result, runtime } = job;
  return [
    triage(job).trouble,
    isActive(job),
    isPending(job),
    tree,
    proof,
    conflicts,
    applied,
    discarded,
    resumed_by,
    result.landing,
    runtime.branched,
    runtime.landed?.without,
  ];
}

/** Such as a race and its winner. */
function hasSameChange(job: Job, other: Job): boolean {
  const isAdopted = other.result.adopted === job.id || job.result.adopted === other.id;
  return isAdopted && !isActive(other) && other.tree === job.tree;
}

/** What was just learnt about a change holds under either of its ids. */
function sharedWith(twin: Job, before: Job, job: Job): JobPatch {
  const changed = (read: (each: Job) => unknown): boolean => !Bun.deepEquals(read(before), read(job));
  const proof = changed((each) => each.proof) ? { proof: job.proof } : {};
  if (twin.applied) return proof;
  const { landing, stopped, commit } = job.result;
  const hold = landing?.held
    ? { landing, stopped }
    : twin.result.landing?.held && { landing: undefined, stopped: undefined };
  const isBranched = changed((each) => each.runtime.branched) && !!job.runtime.branched;
  return {
    ...proof,
    ...(changed((each) => each.conflicts) && { conflicts: job.conflicts }),
    result: { ...(changed((each) => each.result.landing) && hold), ...(isBranched && { commit }) },
    runtime: isBranched ? { branched: job.runtime.branched, branchGone: undefined } : {},
  };
}

/** Whether applying `job` does the work of `parent`: it is of an entrant's thread, or of the one adopted from. */
export function isSettledBy(parent: Job, job: Job, relatives: Job[]): boolean {
  if (isActive(parent) || parent.thread === job.thread) return false;
  return relatives.some(
    (each) =>
      each.thread === job.thread &&
      (each.id === parent.result.adopted || (parent.role === "race" && each.parent === parent.id)),
  );
}

function withLanded(parent: Job, relatives: Job[]): JobPatch {
  const landed = relatives.findLast((each) => each.applied && isSettledBy(parent, each, relatives));
  if (landed) {
    const { evidence, verdict } = triage(landed);
    const [added, removed] = linesChanged(landed);
    return { runtime: { landedAs: { job: landed.id, evidence, verdict, added, removed } } };
  }
  // It was undone, so what was passed over for it is to be decided again.
  const reopened = parent.runtime.passedOver ? REOPENED : {};
  return { ...reopened, runtime: { ...reopened.runtime, landedAs: undefined } };
}

/** A race that is pending again goes on from its winner, so that one is too. */
function makersToReopen(relatives: Job[]): Job[] {
  const adopted = relatives.filter(isPending).map(({ result }) => result.adopted);
  return relatives.filter(({ id, runtime }) => runtime.passedOver && adopted.includes(id));
}

/** Its proof was on top of the first job's files as they were then. */
function hasFirstChanged(follower: Job, { storedJob }: Records): boolean {
  const { firstOf, unlandedBefore } = chainsIn(storedJob);
  const first = unlandedBefore(follower).at(-1);
  const then = follower.runtime.afterTree ?? firstOf(follower)?.tree;
  return !!first && (first.tree !== then || !!first.runtime.firstChanged);
}

function blockerOf(follower: Job, { storedJob }: Records): Job["runtime"]["blockedBy"] {
  const before = chainsIn(storedJob).unlandedBefore(follower);
  const isStuck = (first: Job): boolean =>
    isPending(first) && !!triage(patched(first, { runtime: { blockedBy: undefined } })).trouble;
  const first = before.find(({ discarded }) => discarded) ?? before.find(isStuck);
  return first && { job: first.id, discarded: first.discarded };
}
