import { EXIT, type ExitCode } from "../errors.ts";
import { hasUnappliedChange, isActive, type Job, writes } from "./job.ts";
import { isEarlyPass, isYes, type Proof } from "./proof.ts";

export const TEST_PATH =
  /^(integration|acceptance|regress(ion)?|checks|qa)\/|(^|\/)([Tt]ests?|expected|specs?|__tests__|__snapshots__|__mocks__|e2e|test[_-]?data|testsuite|(__)?fixtures(__)?|goldens?|snapshots|\w+\.Tests)\/|([._-](unit)?test|[._]spec)s?\.[\w.]+$|(^|\/)(test[_-][^/]+|conftest|tests?)\.\w+$|[a-z](Test|Spec)s?\.\w+$|\.(snap|golden|expected|approved\.\w+|bats|feature|t)$/;

export function isTestPath(path: string): boolean {
  return TEST_PATH.test(path);
}

/** `changedTests` of the lists of files whose record says so. */
export const knownTests = new WeakMap<Job["files"], string[]>();

/** Existing tests that the job changed or deleted, which can make a proof pass for the wrong reason. */
export function changedTests({ files }: Job): string[] {
  const known = knownTests.get(files);
  if (known) return known;
  const tests: string[] = [];
  for (const { status, path, from = path } of files)
    if (status !== "added" && TEST_PATH.test(from)) tests.push(from);
  return tests;
}

/** Less those that only gained lines, where the controls have shown that the earlier tests still pass. */
export function testsToLookAt(job: Job): string[] {
  const isVouched = job.proof?.evidence === "fixes" || job.proof?.evidence === "keeps";
  const tests = changedTests(job);
  if (!isVouched || tests.length === 0) return tests;
  return changedTests({ ...job, files: job.files.filter((_, at) => job.lines[at]?.[1] !== 0) });
}

/** Whether the job ran to its end and a check said no. */
export function checksFailed(job: Job): boolean {
  const { proof, review, conflicts, result } = job;
  const revise = !!review && review.verdict !== "APPROVED";
  // Changed tests are often the task itself, so they are a no only where they hold back an apply.
  const unproved = !!proof && !isYes(proof, review) && proof.evidence !== "altered";
  const outdated = isEarlyPass(proof) && hasUnappliedChange(job);
  return unproved || outdated || revise || conflicts.length > 0 || !!result.stopped || needsAnswer(job);
}

export const UNTRACKS_NOTE = "A change cannot stop git from tracking a file, as the agent did for ";

export const EMPTY_FOLDERS_NOTE = "A change cannot hold an empty folder, so it and its proof lack ";

export const SUBMODULE_NOTE = "A change holds only the files of a submodule, so it does not ";

export const NOT_CARRIED_NOTE =
  "The change lacks what the agent's git (a merge, say) did to files that were kept from it. Do that yourself for ";

export const STAND_IN_NOTE =
  "Left out of the change, since the agent wrote git's stand-in for a denied file there: ";

export const WORKTREE_NOTE = "The change lacks the work that the agent left in a worktree of its own: ";

/** Whether the warning is of something that the agent did and `apply` does not. */
export function isBeyondChange(warning: string): boolean {
  return [
    UNTRACKS_NOTE,
    EMPTY_FOLDERS_NOTE,
    SUBMODULE_NOTE,
    NOT_CARRIED_NOTE,
    STAND_IN_NOTE,
    WORKTREE_NOTE,
  ].some((note) => warning.startsWith(note));
}

export const UNCOUNTED_NOTE =
  "An agent stopped without reporting its usage, so more tokens were used than are counted.";

export const ERASES_NOTE = "The change takes away your uncommitted work in ";

export function isErasure(warning: string): boolean {
  return warning.startsWith(ERASES_NOTE);
}

/** A change that was made on a guess, or not made for want of a decision. */
export function needsAnswer(job: Job): boolean {
  return !!job.question && (writes(job) || job.role === "delegate");
}

/** The proof that an agent has to answer: that of the merged files, if it held the change back. */
export function latestProof({ proof, result: { landing } }: Job): Proof | null {
  return (landing?.held && landing.proof) || proof;
}

export function exitCodeOf(job: Job): ExitCode {
  if (isActive(job)) return EXIT.running;
  if (job.error) return EXIT.failed;
  return checksFailed(job) ? EXIT.no : EXIT.ok;
}

/** Of several jobs, one still running counts first, then a failure, then a no. */
export function worstExitCode(jobs: Job[]): ExitCode {
  const codes = jobs.map(exitCodeOf);
  return [EXIT.running, EXIT.failed, EXIT.no].find((code) => codes.includes(code)) ?? EXIT.ok;
}

export function linesChanged(job: Job): [added: number, removed: number] {
  let [added, removed] = [0, 0];
  for (const count of job.lines) {
    if (!count) continue;
    added += count[0];
    removed += count[1];
  }
  return [added, removed];
}
