// Control runs that more than one feature makes.

import type { Bytes } from "../../git/bytes.ts";
import { repoOf } from "../../jobs/change/job-workspace.ts";
import type { ProofOrder } from "../../jobs/proof.ts";
import { type JobContext, withSignal } from "../../jobs/run/context.ts";
import { until } from "../../store/bell.ts";
import { breakFiles } from "./broken-tree.ts";
import type { ProofPlace } from "./control-trees.ts";
import { isProofWaiting } from "./queue.ts";
import { type ProofRun, runProof } from "./run-proof.ts";

export async function proofPlace({ job }: JobContext, { command, folder }: ProofOrder): Promise<ProofPlace> {
  return { repo: await repoOf(job), command, folder: folder ?? job.spec.folder };
}

/** Whether the proof's tests read `paths`. `rebuilt` is the build output that its pass on `tree` rewrote. */
export async function failsWhenBroken(
  run: JobContext,
  order: ProofOrder,
  { tree, base, paths, rebuilt = [] }: { tree: string; base: string; paths: Bytes[]; rebuilt?: string[] },
): Promise<boolean> {
  const broken = await breakFiles(await proofPlace(run, order), tree, paths);
  const { passed } = await runProof(
    run,
    { ...order, command: broken.command },
    {
      tree: broken.tree,
      base,
      rank: "control",
      purpose: "checking that the proof reads the changed code",
      outcomes: ["it does not", "it does"],
      without: broken.excused ? rebuilt : [],
    },
  );
  return !passed;
}

export interface EarlyRun extends AsyncDisposable {
  /** Lets a real proof go first. Resolves with the run if that still got to its end. */
  giveWay(): Promise<ProofRun | undefined>;
  isOver(): boolean;
}

/** A run that is nearly over is worth a short wait, since its answer is needed in any case. */
const GRACE_MS = { least: 2000, most: 30_000 };

/** Runs the proof on the untouched base while the agent works. */
export function proveBaseEarly(run: JobContext, order: ProofOrder, base: string): EarlyRun {
  const [stop, needed] = [new AbortController(), new AbortController()];
  const side = withSignal(run, stop.signal);
  let started: number | undefined;
  let grace: Timer | undefined;
  const giveWay = (): Promise<ProofRun | undefined> => {
    needed.abort();
    if (started === undefined) stop.abort();
    else
      grace ??= setTimeout(
        () => stop.abort(),
        Math.min(Math.max(Date.now() - started, GRACE_MS.least), GRACE_MS.most),
      );
    return ended;
  };
  const onStart = (): void => {
    started = Date.now();
    const isWanted = (): true | undefined => isProofWaiting(run.job.spec.project) || undefined;
    until(isWanted, { signal: side.signal, everyMs: 5000 }).then(
      (wanted) => void (wanted && giveWay()),
      () => {},
    );
  };
  const purpose = "running the proof without the change";
  const ended = runProof(side, order, {
    tree: base,
    base,
    purpose,
    rank: "early",
    recall: true,
    onStart,
    spareTime: needed.signal,
  })
    // Whatever stopped it will stop the real proof too, which reports it.
    .catch(() => undefined)
    .finally(() => {
      stop.abort();
      clearTimeout(grace);
    });
  return {
    giveWay,
    isOver: () => stop.signal.aborted,
    async [Symbol.asyncDispose]() {
      stop.abort();
      await ended;
      clearTimeout(grace);
    },
  };
}
