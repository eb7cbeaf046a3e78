// The one way by which a change lands: find the files that would result, prove them if asked, then write them.

import { pausedOperation } from "../../git/operation.ts";
import type { Repo } from "../../git/repo.ts";
import { landChange, UNPROVED_KEPT, unprovedFiles } from "../../jobs/change/apply.ts";
import type { PendingChange } from "../../jobs/change/part.ts";
import { markRead } from "../../jobs/find.ts";
import { type Job, treesOf } from "../../jobs/job.ts";
import type { LandingReport } from "../../jobs/landing.ts";
import { describeProof, type Proof, type ProofOrder } from "../../jobs/proof.ts";
import { updateJob } from "../../jobs/records.ts";
import { ringBell, until } from "../../store/bell.ts";
import { lockFile, tryLock } from "../../store/lock.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { isInert } from "../../verify/proof/file-kinds.ts";
import { MOST_MERGED_PROOFS } from "../../verify/proof/order.ts";
import type { Snapshot } from "../../workspace/change-types.ts";
import { ignoredInWay } from "../../workspace/landing/ignored-in-way.ts";
import { planLanding } from "../../workspace/landing/plan-landing.ts";
import { type Candidate, isPass, openProofs, proveTree, stillProving, type Waiting } from "./prove-tree.ts";

export interface Shipment {
  job: Job;
  repo: Repo;
  change: PendingChange;
}

export function isInFiles({ job, change }: Pick<Shipment, "job" | "change">): boolean {
  return job.applied || !!change.isApplied;
}

/** Where a change goes. It decides which tree must be proved, and how the change lands. */
export interface Destination {
  /** Whether it cites the proof's evidence, which must then be of the very tree that lands. */
  citesEvidence?: boolean;
  /** Whether its plan is of other files than the working ones, which get the change too. */
  alsoWritesFiles?: boolean;
  /** The change to land, where that is not what the checkout lacks. */
  changeOf?(job: Job): PendingChange | null;
  /** Whether an earlier run of the same command has landed it there. */
  hasAlready?(job: Job): boolean;
  /** Once every job has landed. */
  finish?(): Promise<void>;
  /** Writes nothing. It may throw to refuse. */
  plan(shipment: Shipment): Promise<Candidate & { conflicts: string[] }>;
  /**
   * `proof` is the latest that passed. `admit` throws if the checkout, as it is then, must not take the change.
   * `after` is the working files with the change, if it writes them.
   */
  land(
    shipment: Shipment,
    checks: {
      proof: Proof | null;
      isRequired: boolean;
      admit(before: Snapshot, after?: string): Promise<void>;
    },
  ): Promise<Job>;
}

export const WORKING_FILES: Destination = {
  plan: ({ job, repo, change }) =>
    planLanding(repo, change.from, change.to, { replaces: job.runtime.replaces }),
  land: ({ job, repo, change }, checks) => landChange(job, repo, { change, ...checks }),
};

export interface LandingRules extends Waiting {
  destination: Destination;
  /** What the merged files must pass; null to land them unproved. */
  order: ProofOrder | null;
  /** Whether the working files must pass it as well, where they are not what the destination plans. */
  proveFiles?: boolean;
  /** Whether the proof runs even on files that the job has passed on. */
  asItIsNow?: boolean;
  /** Why the checkout must not take the change now, if so. */
  objection?(checkout: Snapshot): Promise<string | null>;
}

class Held extends Error {
  constructor(
    reason: string,
    readonly checkout: Snapshot,
    readonly report: Partial<LandingReport> = {},
  ) {
    super(reason);
  }
}

/** A change that does not land comes back with `conflicts`, or with `landing.held` and the reason in `stopped`. */
export async function landJob(shipment: Shipment, rules: LandingRules): Promise<Job> {
  const job = await tryLanding(shipment, rules);
  if (job.conflicts.length === 0) return job;
  return updateJob(job.id, {
    runtime: { inWay: (await inWayOf(job, shipment.repo, job.conflicts)).slice(0, 100) },
  });
}

export function inWayOf({ runtime }: Job, repo: Repo, conflicts: string[]): Promise<string[]> {
  // A checkout that is too large for a snapshot still has its conflict.
  return ignoredInWay(repo, conflicts, runtime.replaces).catch(() => []);
}

async function tryLanding(shipment: Shipment, rules: LandingRules): Promise<Job> {
  const { job, repo } = shipment;
  const { destination, order, objection } = rules;
  const admit = async (checkout: Snapshot): Promise<void> => {
    rules.signal?.throwIfAborted();
    const reason = await objection?.(checkout);
    if (reason) throw new Held(reason, checkout);
  };
  // A manual apply is instant, so it waits for nobody's proof.
  using _turn = order || objection || destination.citesEvidence ? await takeTurnToLand(job, rules) : null;
  try {
    const proved = order && (await proveMerged(shipment, { ...rules, order }, admit));
    if (proved && "conflicts" in proved) return updateJob(job.id, proved);
    const ofFiles =
      order && rules.proveFiles
        ? await proveMerged(shipment, { ...rules, order, destination: WORKING_FILES }, admit, proved)
        : destination === WORKING_FILES && proved;
    if (ofFiles && "conflicts" in ofFiles) return updateJob(job.id, ofFiles);
    rules.onPhase?.("applying");
    return await destination.land(shipment, {
      proof: proved ?? job.proof,
      isRequired: !!order,
      async admit(checkout, after) {
        await admit(checkout);
        if (ofFiles && after) await holdIfMoved(shipment, ofFiles, { before: checkout, after });
      },
    });
  } catch (error) {
    if (!(error instanceof Held)) throw error;
    const { checkout, report, message: stopped } = error;
    const landing: LandingReport = {
      branch: checkout.branch,
      during: await pausedOperation(repo),
      proof: null,
      unproved: [],
      held: "checkout",
      ...report,
    };
    return updateJob(job.id, { conflicts: [], result: { landing, stopped } });
  }
}

/** Someone who keeps taking notes would never see a change land, so the last proof stands if no more than that moved. */
async function holdIfMoved(
  { job, repo }: Shipment,
  proof: Proof,
  { before, after }: Candidate,
): Promise<void> {
  if (proof.tree === after) return;
  const files = (await unprovedFiles(job, repo, proof, after)).filter((path) => !isInert(path));
  if (files.length === 0) return;
  throw new Held(
    `It was not applied, since your checkout kept changing, and no proof has seen it with the present ${listSome(files.map(showPath))}.`,
    before,
    { held: "moved", unproved: files.slice(0, UNPROVED_KEPT) },
  );
}

/** Starts over when the checkout moves, but not for ever, so the proof that it returns may be of other files. */
async function proveMerged(
  shipment: Shipment,
  { destination, order, ...waiting }: LandingRules & { order: ProofOrder },
  admit: (checkout: Snapshot) => Promise<void>,
  known?: Proof | null,
): Promise<Proof | { conflicts: string[] }> {
  const { job, repo, change } = shipment;
  const open = (): Job[] => openProofs(job, order, change.to);
  const close = <T>(outcome: T): T => {
    open().forEach(markRead);
    return outcome;
  };
  for (let proof: Proof | undefined, runs = 0; ; runs++) {
    const tookNoTime = proof === job.proof && !waiting.asItIsNow;
    if (proof && (tookNoTime || runs === MOST_MERGED_PROOFS)) return close(proof);
    const { conflicts, ...planned } = await destination.plan(shipment);
    await admit(planned.before);
    if (conflicts.length > 0) return close({ conflicts });
    if (proof?.tree === planned.after) return close(proof);
    if (known?.tree === planned.after) return close(known);
    // A call that is repeated goes on counting from the one that was cut short.
    const last = open()[MOST_MERGED_PROOFS - 1];
    const candidate = last ? { ...planned, after: treesOf(last).tree } : planned;
    const options = { ...waiting, order, change: change.to, withEvidence: destination.citesEvidence };
    proof = await proveTree(job, repo, candidate, options);
    if (isPass(proof)) continue;
    const ofCommit = destination.citesEvidence;
    const what = ofCommit ? "committed: on the commit's files" : "applied: on the merged files";
    const report = { held: "proof", proof, of_commit: ofCommit } as const;
    throw close(new Held(`It was not ${what}, its proof ${describeProof(proof)}.`, planned.before, report));
  }
}

/** Two changes that each pass can fail together, so each is proved with all that landed before it. */
async function takeTurnToLand(job: Job, { signal, over, onPhase }: Waiting): Promise<Disposable> {
  const look = (): Disposable | undefined => {
    const held = tryLock(lockFile(`turn-to-land-${job.spec.project}`));
    if (!held) onPhase?.("waiting for another change to land");
    return held ?? undefined;
  };
  const turn = await until(look, { signal: AbortSignal.any([signal, over].filter((each) => !!each)) });
  if (!turn) throw signal?.reason ?? stillProving(job);
  return {
    [Symbol.dispose]() {
      turn[Symbol.dispose]();
      ringBell();
    },
  };
}
