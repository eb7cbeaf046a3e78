import { decode } from "../../git/bytes.ts";
import { repoOf } from "../../jobs/change/job-workspace.ts";
import { type Evidence, isEarlyPass, type Proof, type ProofOrder } from "../../jobs/proof.ts";
import type { JobContext } from "../../jobs/run/context.ts";
import { SANDBOX_ADVICE } from "../../jobs/run/run-command.ts";
import { listSome } from "../../text/count.ts";
import { changedEntries } from "../../workspace/changes.ts";
import { dependencyChange } from "../project/dependencies.ts";
import { hideDeniedText } from "../sending/denied.ts";
import { planControls } from "./control-trees.ts";
import { failsWhenBroken, proofPlace } from "./controls.ts";
import { weighPass } from "./evidence.ts";
import { kindOf } from "./file-kinds.ts";
import type { HeadStart } from "./ready-copy.ts";
import { type ProofRun, runProof } from "./run-proof.ts";

const SLOW_MS = 5 * 60_000;
/** Without the change a suite may hang, as it does for a fix of just that. */
const CONTROL_TIME = { times: 10, leastMs: 60_000 };

type BaseRun = Pick<ProofRun, "passed" | "exitCode" | "unprepared" | "rewrote">;

/** What one job's proofs know of each other. */
export interface ProofHistory {
  /** The latest run on the untouched base. */
  base?: BaseRun;
  /** Trees on which the proof has failed. */
  failedOn: Set<string>;
  /** Those that it failed with, if that was in an earlier job. */
  dependencies?: Proof["dependencies"];
}

export interface ProofRequest {
  base: string;
  tree: string;
  history?: ProofHistory;
  /** A run on the base that may still be going. */
  early?: Promise<ProofRun | undefined>;
  headStart?: HeadStart;
  /** For a change whose evidence is known already, among other files. */
  passIsEnough?: boolean;
}

/** Runs the proof on `tree`, then the controls that say what that is worth. `treeAfter` has what it rewrote. */
export async function prove(
  run: JobContext,
  order: ProofOrder,
  { base, tree, history = { failedOn: new Set() }, early, headStart, passIsEnough }: ProofRequest,
): Promise<{ proof: Proof; treeAfter: string }> {
  const real = await runProof(run, order, { tree, base, headStart, purpose: "running the proof" });
  history.base ??= await early;
  if (history.dependencies && !Bun.deepEquals(history.dependencies, real.dependencies ?? {}))
    history.failedOn.clear();
  const trial: Trial = { run, order, base, tree, real, history, baseIsRecent: false };
  const controlled = order.controls !== "none";
  const rewrote = real.passed ? await rewritesThatMatter(trial, controlled) : [];
  const settled = passIsEnough && real.passed && !history.failedOn.has(tree);
  const weight =
    !controlled || settled || rewrote.length > 0
      ? null
      : await (real.passed ? judgePass : judgeFailure)(trial);
  if (!real.passed) history.failedOn.add(tree);
  // Only a failure's output is sent to agents.
  const [output = "", excerpt = ""] = real.passed
    ? [real.output]
    : await hideDeniedText(run.job, tree, [real.output, real.excerpt]);

  const proof: Proof = {
    command: order.command,
    passed: real.passed,
    exit_code: real.exitCode,
    tree,
    output,
    evidence: weight?.evidence ?? null,
    base,
    base_passed: history.base?.passed ?? null,
    exercised: weight?.exercised ?? false,
    rewrote,
    excerpt,
    notes: await notesOn(trial),
    ...(Object.keys(real.dependencies ?? {}).length > 0 && { dependencies: real.dependencies }),
  };
  return { proof, treeAfter: real.treeAfter };
}

/** For files that may have been proved before. One pass does not undo a plain failure of the same command. */
export async function proveAgain(
  run: JobContext,
  order: ProofOrder,
  request: Pick<ProofRequest, "base" | "tree" | "passIsEnough">,
  earlier: Proof | null,
): Promise<Proof> {
  const same = earlier?.command === order.command && earlier.tree === request.tree;
  const failed = same && !earlier.passed && earlier.evidence === null && earlier.exit_code !== null;
  const baseFailed = failed && earlier.base_passed === false;
  const history: ProofHistory = {
    failedOn: new Set(failed ? [request.tree] : []),
    dependencies: earlier?.dependencies ?? {},
    base: baseFailed ? { passed: false, exitCode: null, unprepared: null, rewrote: [] } : undefined,
  };
  const { proof } = await prove(run, order, { ...request, history });
  const turned =
    same &&
    earlier.passed &&
    !isEarlyPass(earlier) &&
    !proof.passed &&
    proof.base_passed &&
    Bun.deepEquals(earlier.dependencies, proof.dependencies) &&
    order.controls !== "none";
  return turned ? { ...proof, evidence: "flaky" } : proof;
}

interface Trial {
  run: JobContext;
  order: ProofOrder;
  base: string;
  tree: string;
  real: ProofRun;
  history: ProofHistory;
  /** Whether the base was run after `real`. */
  baseIsRecent: boolean;
}

type Judgement = { evidence: Evidence; exercised?: boolean } | null;

function controlOrder({ order, real }: Trial): ProofOrder {
  const enough = Math.max(CONTROL_TIME.leastMs, Math.ceil(real.elapsedMs * CONTROL_TIME.times));
  return real.passed ? { ...order, timeoutMs: Math.min(order.timeoutMs, enough) } : order;
}

async function runOnBase(trial: Trial): Promise<BaseRun> {
  const { run, base, tree, real, history } = trial;
  // A failure from before the change passed may have been the surroundings'.
  const known =
    history.base && (history.base.passed || trial.baseIsRecent || !real.passed) ? history.base : null;
  const purpose = "running the proof without the change";
  history.base =
    base === tree
      ? real
      : (known ??
        (await runProof(run, controlOrder(trial), {
          tree: base,
          base,
          purpose,
          rank: "control",
          recall: true,
        })));
  trial.baseIsRecent = true;
  return history.base;
}

async function judgeFailure(trial: Trial): Promise<Judgement> {
  const { real } = trial;
  const cannotStart = ({ exitCode, unprepared }: BaseRun): boolean =>
    unprepared !== null || exitCode === 126 || exitCode === 127;
  if (real.unprepared === "install") return { evidence: "unrunnable" };
  if (real.elapsedMs > SLOW_MS && !cannotStart(real)) return null;
  const before = await runOnBase(trial);
  return cannotStart(real) && cannotStart(before) ? { evidence: "unrunnable" } : null;
}

async function judgePass(trial: Trial): Promise<Judgement> {
  const { run, order, base, tree, real, history } = trial;
  if (history.failedOn.has(tree)) {
    // If the base has recovered too, it was the surroundings that changed.
    const recovered = history.base?.passed === false && (await runOnBase(trial)).passed;
    if (!recovered) return { evidence: "flaky" };
  }
  const place = await proofPlace(run, order);
  const onBase = async (): Promise<boolean> => (await runOnBase(trial)).passed;
  const on = (purpose: string) => async (mixed: string) =>
    mixed === base
      ? await onBase()
      : (await runProof(run, controlOrder(trial), { tree: mixed, base, purpose, rank: "control" })).passed;
  return weighPass(
    await planControls(place, base, tree),
    {
      base: onBase,
      underOldTests: on("running the earlier tests on the changed code"),
      testsAlone: on("running the changed tests without the rest of the change"),
      broken: async (paths) =>
        !(await failsWhenBroken(run, controlOrder(trial), {
          tree,
          base,
          paths,
          rebuilt: real.rebuilt,
        })),
    },
    { slow: real.elapsedMs > SLOW_MS && order.controls !== "all" },
  );
}

/** A report or a lock file that every run rewrites, with or without the change, is no part of what is proved. */
async function rewritesThatMatter(trial: Trial, controlled: boolean): Promise<string[]> {
  const { rewrote } = trial.real;
  if (rewrote.length === 0 || !controlled) return rewrote;
  const changed = await changedEntries(await repoOf(trial.run.job), trial.base, trial.tree);
  const own = new Set(changed.map(({ path }) => decode(path)));
  const matters = (path: string): boolean => own.has(path) || !["other", "manifest"].includes(kindOf(path));
  if (rewrote.some(matters)) return rewrote;
  const routine = (await runOnBase(trial)).rewrote;
  return rewrote.filter((path) => !routine.includes(path));
}

async function notesOn({ run, base, tree, real, history }: Trial): Promise<string[]> {
  const dependencies = real.passed ? await dependencyChange(await repoOf(run.job), base, tree) : null;
  const install = dependencies?.install && (run.job.spec.setup ?? dependencies.install);
  const failedBefore = history.base?.passed === false;
  const lacking = real.leftOut.map(({ path, why }) => `${path} (${why})`);
  const notes = real.passed
    ? [
        install &&
          `It ran on newly installed dependencies (${listSome(dependencies.files)}). Install them too, after applying.`,
      ]
    : [
        real.unprepared === "install" && "The changed dependencies could not be installed.",
        real.unprepared === "setup" && "The setup command failed before it.",
        base !== tree && history.base && `Without the change it ${failedBefore ? "fails too" : "passes"}.`,
        lacking.length > 0 &&
          `Left out of its copy: ${listSome(lacking)}. A .worktreeinclude file can name them.`,
        failedBefore && real.confined && SANDBOX_ADVICE,
      ];
  return notes.filter((note) => typeof note === "string");
}
