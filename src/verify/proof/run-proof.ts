// One run of a proof, on one tree, in the checkout's proving copy.

import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { decode } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import { repoOf } from "../../jobs/change/job-workspace.ts";
import { treesOf } from "../../jobs/job.ts";
import { appendLog } from "../../jobs/log.ts";
import type { NotedRun, Proof, ProofOrder } from "../../jobs/proof.ts";
import { type JobContext, withSignal } from "../../jobs/run/context.ts";
import { canConfine, runCommand } from "../../jobs/run/run-command.ts";
import { until } from "../../store/bell.ts";
import { ABSENT, changedEntries, changedPaths } from "../../workspace/changes.ts";
import { secretHider } from "../../workspace/hide-secrets.ts";
import type { LeftOut } from "../../workspace/proving-copy.ts";
import { dependencyChange } from "../project/dependencies.ts";
import { kindOf } from "./file-kinds.ts";
import { moveCommand } from "./move-command.ts";
import { readOutput } from "./output.ts";
import { mayHaveBuiltOutside, namesOutside, noteBuiltInside, noteRun } from "./outside-builds.ts";
import { passKey, recallPass, rememberPass } from "./passes.ts";
import { keepingFailures } from "./proof-command.ts";
import { isAnyWaiting, type Rank } from "./queue.ts";
import { type HeadStart, type ReadyCopy, readyCopy } from "./ready-copy.ts";
import { outdateBuilds } from "./stale/outdate-builds.ts";

export interface RunRequest {
  tree: string;
  /** The tree whose dependencies the checkout is taken to have. */
  base: string;
  /** For the job's card, as in "running the proof". */
  purpose: string;
  /** What its exit status shows, where "passed" and "failed" would mislead. */
  outcomes?: [ifPassed: string, ifFailed: string];
  /** An "early" run goes on beside the agent, and so is not the job's phase. */
  rank?: Rank;
  /** Whether a remembered pass will do. */
  recall?: boolean;
  /** Build output to remove first, so that it cannot stand in for a build that fails. */
  without?: string[];
  onStart?(): void;
  /** For an early run. Until this aborts, or another run waits, it goes on to make the copy ready for the real one. */
  spareTime?: AbortSignal;
  headStart?: HeadStart;
}

export interface ProofRun {
  passed: boolean;
  exitCode: number | null;
  output: string;
  excerpt: string;
  /** The step that failed before the proof could start. */
  unprepared: "setup" | "install" | null;
  confined: boolean;
  leftOut: LeftOut[];
  /** The tracked files that it rewrote, and the tree that it left. */
  rewrote: string[];
  treeAfter: string;
  rebuilt: string[];
  /** Of a real proof. */
  dependencies?: Proof["dependencies"];
  elapsedMs: number;
}

const RECALLED = { passed: true, exitCode: 0, output: "", excerpt: "", unprepared: null, confined: false };

export async function runProof(run: JobContext, order: ProofOrder, request: RunRequest): Promise<ProofRun> {
  const { tree, purpose, rank = "proof" } = request;
  const say = (text: string): void => void (rank === "early" || run.phase(text));
  const onStart = (): void => {
    request.onStart?.();
    say(purpose);
  };
  const onWait = (): void => say("waiting for the proving copy");
  // Git answers while the copy is filled.
  const asking = changesToPrepareFor(run, order, request);
  asking.catch(() => {});
  if (request.headStart) say(purpose);
  using ready =
    (await request.headStart?.take(tree, run.signal)) ??
    (await readyCopy(run, order, { tree, rank, onWait, onStart }));
  const bench: Bench = { ...ready, run, changes: await asking };
  // The fingerprint takes a while, which a real proof need not wait for.
  const key = (): string => passKey(run.job, order, tree, ready.environment.fingerprint);
  const recalled = request.recall && recallPass(run.job, key());
  const attempt = (): Promise<ProofRun> => runIn(bench, order, request);
  const result = recalled
    ? { ...RECALLED, ...recalled, leftOut: [], treeAfter: tree, rebuilt: [] }
    : await noted(run, request, () => (rank === "control" ? run.offTheClock(attempt) : attempt()));
  if (!recalled) rememberPass(run.job, key(), result);
  // Whatever goes wrong there is met again by the run that it is for.
  if (request.spareTime) await getAhead(bench, order, request, { isUsed: !recalled }).catch(() => {});
  return result;
}

/** Does while the agent works what would hold up its proof: puts back what the run wrote, and fills rustc's cache. */
async function getAhead(
  bench: Bench,
  order: ProofOrder,
  request: RunRequest,
  { isUsed }: { isUsed: boolean },
): Promise<void> {
  const { copy, environment } = bench;
  const { tree, spareTime } = request;
  const stop = new AbortController();
  const run = withSignal(bench.run, AbortSignal.any([stop.signal, spareTime as AbortSignal]));
  const putBack = async (): Promise<void> => {
    run.signal.throwIfAborted();
    await copy.bringTo(treesOf(run.job).snapshot, run.signal, tree);
  };
  const building: RunRequest = {
    ...request,
    purpose: "filling rustc's cache for the proof",
    outcomes: ["done", "done"],
  };
  const build = (): Promise<ProofRun> =>
    noted(run, building, () => runIn({ ...bench, run }, order, building));
  const giveUp = (): void => stop.abort();
  until(() => isAnyWaiting(run.job.spec.project) || undefined, { signal: run.signal, everyMs: 5000 }).then(
    giveUp,
    giveUp,
  );
  try {
    if (isUsed) await putBack();
    else await canConfine(run);
    run.signal.throwIfAborted();
    if (await copy.renewRustcCache(tree, environment, build)) await putBack();
  } finally {
    giveUp();
  }
}

async function changesToPrepareFor({ job }: JobContext, { command }: ProofOrder, { base, tree }: RunRequest) {
  const repo = await repoOf(job);
  const entries = await changedEntries(repo, base, tree);
  return { entries, dependencies: await dependencyChange(repo, base, tree, command) };
}

const RUNS_KEPT = 8;

/** Shows the run on the job's card, and then how it ended. */
async function noted(
  run: JobContext,
  { purpose, rank, outcomes = ["passed", "failed"] }: RunRequest,
  attempt: () => Promise<ProofRun>,
): Promise<ProofRun> {
  const number = (run.job.runtime.proofRuns?.at(-1)?.number ?? 0) + 1;
  const begun: NotedRun = { number, purpose, early: rank === "early", at: Date.now(), ended: null };
  const change = (edit: (runs: NotedRun[]) => NotedRun[]): void =>
    void run.update(({ runtime }) => ({ runtime: { proofRuns: edit(runtime.proofRuns ?? []) } }));
  change((runs) => [...runs, begun].slice(-RUNS_KEPT));
  let outcome = "stopped";
  try {
    const result = await attempt();
    if (result.exitCode !== null) outcome = outcomes[result.passed ? 0 : 1];
    return result;
  } finally {
    const ended = { at: Date.now(), outcome };
    change((runs) => runs.map((each) => (each.number === number ? { ...each, ended } : each)));
  }
}

interface Bench extends ReadyCopy {
  run: JobContext;
  changes: Awaited<ReturnType<typeof changesToPrepareFor>>;
}

async function runIn(bench: Bench, order: ProofOrder, request: RunRequest): Promise<ProofRun> {
  const { run, repo, copy, environment, mark } = bench;
  const { tree, base, rank = "proof", without = [] } = request;
  const hide = secretHider(copy.path, environment.proofOnly);
  const execute = async (command: string, cwd: string, timeoutMs: number): Promise<ProofRun> => {
    const reader = readOutput(
      hide,
      rank === "proof" ? (text) => appendLog(run.job.id, "proof", text) : undefined,
    );
    const log = rank === "proof" ? "proof.log" : "controls.log";
    const started = performance.now();
    mkdirSync(cwd, { recursive: true });
    const { exitCode, output, confined } = await runCommand(run, command, {
      copy: copy.path,
      cwd,
      log,
      mark,
      timeoutMs,
      role: rank === "proof" && command !== prepare ? "The proof" : undefined,
      onOutput: reader.push,
    });
    return {
      passed: exitCode === 0,
      exitCode,
      output: hide(output),
      excerpt: reader.excerpt(),
      unprepared: null,
      confined,
      leftOut: environment.leftOut,
      rewrote: [],
      treeAfter: tree,
      rebuilt: [],
      elapsedMs: performance.now() - started,
    };
  };

  for (const path of without) rmSync(join(copy.path, path), { force: true });
  const { entries, dependencies } = bench.changes;
  const prepare = run.job.spec.setup ?? dependencies?.install;
  const commands = [prepare, order.command].join("\n");
  const unnamed = mayHaveBuiltOutside(run.job.spec.project) ? "possible" : null;
  const dated = await outdateBuilds(repo, copy, {
    tree,
    entries,
    isFromCheckout: base === treesOf(run.job).snapshot.tree,
    isLanding: run.job.kind === "prove-tree",
    outside: namesOutside(run.job, commands) ? "named" : unnamed,
  });
  noteRun(run.job, commands);
  const prepared = prepare ? await execute(prepare, copy.path, Math.max(order.timeoutMs, SETUP_MS)) : null;
  if (prepared && !prepared.passed) return { ...prepared, unprepared: dependencies ? "install" : "setup" };

  const start = prepared ? await copy.presentTree() : tree;
  const ran = await execute(
    keepingFailures(await moveCommand(order.command, run.job.repo, copy.path)),
    join(copy.path, order.folder ?? run.job.spec.folder),
    order.timeoutMs,
  );
  const result = { ...ran, dependencies: rank === "proof" ? environment.dependencies() : undefined };
  if (!result.passed && tree !== base) return result;
  const [treeAfter, rebuilt] = await Promise.all([
    copy.presentTree(),
    rank === "proof" ? copy.rebuiltFiles() : [],
  ]);
  if (rebuilt.some(({ kind }) => kind === "build")) noteBuiltInside(run.job, commands);
  return {
    ...result,
    treeAfter,
    rebuilt: [...new Set(rebuilt.map(({ path }) => path)).difference(new Set(dated))].sort(),
    rewrote: await rewrittenFiles(repo, { base, tree, start, treeAfter }),
  };
}

/** A control's short deadline is for the proof itself. */
const SETUP_MS = 30 * 60_000;

/** Setup may write what it likes, a lock file included, except over the change that is to be proved. */
async function rewrittenFiles(
  repo: Repo,
  { base, tree, start, treeAfter }: Record<"base" | "tree" | "start" | "treeAfter", string>,
): Promise<string[]> {
  const differing = (await changedEntries(repo, tree, treeAfter)).filter(({ oldMode }) => oldMode !== ABSENT);
  if (differing.length === 0) return [];
  const [byProof, byJob] = await Promise.all([
    changedPaths(repo, start, treeAfter),
    changedPaths(repo, base, tree),
  ]);
  return differing
    .filter(({ path }) => byProof.has(path) || (byJob.has(path) && kindOf(decode(path)) !== "manifest"))
    .map(({ path }) => decode(path));
}
