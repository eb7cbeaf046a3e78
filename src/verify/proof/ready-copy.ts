// A run's turn in the proving copy, set to its tree.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import type { Repo } from "../../git/repo.ts";
import { makeRoom } from "../../jobs/change/caches.ts";
import { repoOf } from "../../jobs/change/job-workspace.ts";
import { treesOf } from "../../jobs/job.ts";
import type { ProofOrder } from "../../jobs/proof.ts";
import { type JobContext, withSignal } from "../../jobs/run/context.ts";
import { earlyMark } from "../../jobs/run/finalize.ts";
import { stopProcesses } from "../../process/stop-processes.ts";
import { type Environment, type ProvingCopy, provingCopy } from "../../workspace/proving-copy.ts";
import { mayHaveBuiltOutside } from "./outside-builds.ts";
import { type Rank, takeProvingCopy } from "./queue.ts";

export interface ReadyCopy extends Disposable {
  repo: Repo;
  copy: ProvingCopy;
  environment: Environment;
  /** For the processes of an early run. */
  mark?: string;
}

interface CopyRequest {
  tree: string | Promise<string>;
  rank: Rank;
  onWait(): void;
  onStart?(): void;
}

export async function readyCopy(
  run: JobContext,
  { copies }: ProofOrder,
  { tree, rank, onWait, onStart }: CopyRequest,
): Promise<ReadyCopy> {
  const { job, signal } = run;
  using held = new DisposableStack();
  const take = () => takeProvingCopy(job.spec.project, { rank, copies, signal, onWait });
  const { folder } = held.use(await (rank === "early" ? take() : run.offTheClock(take)));
  onStart?.();
  const mark = rank === "early" ? earlyMark(job.id) : undefined;
  held.use(await takeOver(folder, mark ?? job.id));
  const repo = await repoOf(job);
  const copy = provingCopyOf(job.spec.project, repo, folder);
  const environment = await copy.bringTo(treesOf(job).snapshot, signal, tree);
  const turn = held.move();
  return { repo, copy, environment, mark, [Symbol.dispose]: () => turn.dispose() };
}

export function provingCopyOf(project: number, repo: Repo, folder: string): ProvingCopy {
  return provingCopy(repo, folder, { makeRoom, mayHaveBuiltOutside: () => mayHaveBuiltOutside(project) });
}

export interface HeadStart extends AsyncDisposable {
  /** Null if it came to nothing, is of another tree, or was taken before. */
  take(tree: string, signal: AbortSignal): Promise<ReadyCopy | null>;
}

/** If the proving copy is free, starts to fill it while the agent's change is still being saved. */
export function headStart(run: JobContext, order: ProofOrder, expected: Promise<string>): HeadStart {
  const [stop, tree] = [new AbortController(), Promise.withResolvers<string>()];
  const giveUp = (): void => stop.abort();
  stop.signal.addEventListener("abort", () => tree.reject(stop.signal.reason));
  tree.promise.catch(() => {});
  expected.then(tree.resolve);
  const request: CopyRequest = { tree: tree.promise, rank: "proof", onWait: giveUp };
  // The proof meets any failure again, and reports it.
  const ready = readyCopy(withSignal(run, stop.signal), order, request).catch(() => null);
  let isTaken = false;
  const drop = async (): Promise<null> => {
    isTaken = true;
    giveUp();
    (await ready)?.[Symbol.dispose]();
    return null;
  };
  return {
    async take(wanted, signal) {
      if (isTaken) return null;
      isTaken = true;
      signal.addEventListener("abort", giveUp);
      tree.resolve(wanted);
      return (await tree.promise.catch(() => null)) === wanted ? await ready : await drop();
    },
    [Symbol.asyncDispose]: async () => void (await drop()),
  };
}

/** A killed supervisor frees the lock, and leaves its command running in the copy. */
export async function takeOver(folder: string, mark: string): Promise<Disposable> {
  const file = `${folder}.user`;
  if (existsSync(file)) await stopProcesses({ job: readFileSync(file, "utf8"), leader: null });
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(file, mark);
  return { [Symbol.dispose]: () => rmSync(file, { force: true }) };
}
