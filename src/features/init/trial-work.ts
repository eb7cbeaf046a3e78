// The job in which `init` tries a proof on the untouched project.

import { advice, inCliWords } from "../../advice.ts";
import { type Bytes, bytes, decode, encode, splitNul } from "../../git/bytes.ts";
import { git } from "../../git/git.ts";
import { repoOf } from "../../jobs/change/job-workspace.ts";
import { treesOf } from "../../jobs/job.ts";
import type { ProofOrder } from "../../jobs/proof.ts";
import type { JobContext, JobRunner } from "../../jobs/run/context.ts";
import { runCommand, TO_LIFT_SANDBOX } from "../../jobs/run/run-command.ts";
import { listSome } from "../../text/count.ts";
import { isSample } from "../../verify/project/project-files.ts";
import { failsWhenBroken } from "../../verify/proof/controls.ts";
import { isToolConfig, kindOf } from "../../verify/proof/file-kinds.ts";
import { type ProofRun, runProof } from "../../verify/proof/run-proof.ts";
import { editTree, listTree, readBlobs, writeBlobs } from "../../workspace/edit-tree.ts";
import type { Trial } from "./kind.ts";

const PLAIN = { can_fail: null, rewrote: [], excerpt: "", differences: [] };

export const trialWork: JobRunner<"trial"> = async (run, { proof, where }) => {
  const trial = await (where === "copy" ? tryInCopy : tryInCheckout)(run, proof);
  run.report({ trial });
};

async function tryInCheckout(run: JobContext, { command, timeoutMs }: ProofOrder): Promise<Trial> {
  run.phase("running the proof in the checkout");
  const started = performance.now();
  const place = { copy: run.job.repo, cwd: run.job.repo };
  const { exitCode } = await runCommand(run, command, { ...place, log: "proof.log", timeoutMs });
  return {
    ...PLAIN,
    passed: exitCode === 0,
    exit_code: exitCode,
    elapsed_ms: Math.round(performance.now() - started),
  };
}

async function tryInCopy(run: JobContext, order: ProofOrder): Promise<Trial> {
  const tree = treesOf(run.job).tree;
  const result = await runProof(run, order, { tree, base: tree, purpose: "running the proof in a copy" });
  const { passed, rewrote, rebuilt, excerpt } = result;
  const trial = {
    ...PLAIN,
    passed,
    exit_code: result.exitCode,
    elapsed_ms: Math.round(result.elapsedMs),
    rewrote,
  };
  if (!passed) return { ...trial, excerpt, differences: await differences(run, tree, result) };
  const paths = (await filesToBreak(run, tree, order.command)).map(encode);
  const fails = (output: string[]) =>
    failsWhenBroken(run, order, { tree, base: tree, paths, rebuilt: output });
  if (paths.length === 0 || (await fails(rebuilt))) return { ...trial, can_fail: paths.length > 0 };
  // A build that was up to date rewrote nothing, so its old programs may have stood in for the broken ones.
  const output = await buildOutputOf(run, order, tree, paths);
  return { ...trial, can_fail: output.some((path) => !rebuilt.includes(path)) && (await fails(output)) };
}

const MOST_TOUCHED = 100;

/** What the proof rebuilds when a sample of `paths` gains an empty line. */
async function buildOutputOf(
  run: JobContext,
  order: ProofOrder,
  base: string,
  paths: Bytes[],
): Promise<string[]> {
  const repo = await repoOf(run.job);
  const sample = paths.filter((_, at) => at % Math.ceil(paths.length / MOST_TOUCHED) === 0);
  const texts = await readBlobs(
    repo,
    sample.map((path) => bytes`${encode(base)}:${path}`),
  );
  const touched = sample.map((path, at) => ({ path, mode: "100755", text: `${texts[at]}\n` }));
  const tree = await editTree(repo, base, await writeBlobs(repo, touched));
  return (await runProof(run, order, { tree, base, purpose: "finding what the proof builds" })).rebuilt;
}

/** The source, less whatever only starts or configures the tests: that a broken runner fails shows nothing. */
async function filesToBreak(run: JobContext, tree: string, command: string): Promise<string[]> {
  const listed = await listTree(await repoOf(run.job), tree);
  const files = listed
    .map(({ mode, path }) => ({ mode, path: decode(path) }))
    .filter(({ path }) => !isSample(path) && !isToolConfig(path) && !path.startsWith("."));
  const ofKind = (kind: string): string[] =>
    files.filter(({ path, mode }) => kindOf(path, mode) === kind).map(({ path }) => path);
  const source = ofKind("source");
  const product = source.filter(
    (path) => !command.includes(path) && !/^(scripts?|tools|ci)\/|^[^/]+\.sh$/.test(path),
  );
  return [product, source, ofKind("test")].find((paths) => paths.length > 0) ?? [];
}

async function differences(
  run: JobContext,
  tree: string,
  { leftOut, confined, unprepared }: ProofRun,
): Promise<string[]> {
  const search = ["grep", "-lzIF", "-e", run.job.repo, tree];
  const naming = splitNul(await git(await repoOf(run.job), search, { accept: [1] }));
  const lacking = leftOut.map(({ path, why }) => `${path} (${why})`);
  return [
    unprepared &&
      inCliWords(
        advice`The setup command runs only in a copy, and it failed. See: ${{ op: "config", key: "setup" }}`,
      ),
    lacking.length > 0 &&
      `The copy lacks ${listSome(lacking)}. A .worktreeinclude file can name what it should get.`,
    confined &&
      `In the copy it runs in a sandbox, where the checkout is read-only and no other sandbox can start. To turn that off, ${TO_LIFT_SANDBOX}`,
    naming.length > 0
      ? `The copy has another path, and these tracked files name the checkout's: ${listSome(naming.map((name) => name.slice(tree.length + 1)))}.`
      : "The copy has another path. A proof can find the checkout's in CLAUDOR_CHECKOUT.",
  ].filter((note) => typeof note === "string");
}
