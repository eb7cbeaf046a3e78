import * as s from "../schema.ts";
import type { Review } from "./review.ts";

/** What a proof's exit status is worth. docs/proofs.md has the table. */
export const Evidence = s.oneOf("unrunnable", "flaky", "altered", "fixes", "blind", "keeps");
export type Evidence = s.Infer<typeof Evidence>;

/** Records from before evidence was gathered get the defaults. */
export const Proof = s.object({
  command: s.string,
  passed: s.boolean,
  /** Null when it was stopped at its deadline. */
  exit_code: s.nullable(s.number),
  tree: s.string,
  /** The end of what it printed. */
  output: s.string,
  /** Null for a plain failure, and when no controls were run. */
  evidence: s.withDefault(s.nullable(Evidence), null),
  /** The tree that the controls took for "without the change". */
  base: s.withDefault(s.nullable(s.string), null),
  /** How it ended on that tree, if it ran there. */
  base_passed: s.withDefault(s.nullable(s.boolean), null),
  /** Whether a control showed that it reads what changed. */
  exercised: s.withDefault(s.boolean, false),
  /** Tracked files that it rewrote, so that it is no proof of `tree`. */
  rewrote: s.withDefault(s.strings, []),
  /** Of a failure, the lines that matter. */
  excerpt: s.withDefault(s.string, ""),
  /** What may explain a failure other than the change. */
  notes: s.withDefault(s.strings, []),
  /** A stamp of each folder of dependencies that the checkout had. */
  dependencies: s.optional(s.record(s.string)),
});
export type Proof = s.Infer<typeof Proof>;

/** One run of a proof or of a control, for those who watch. Times are in milliseconds since 1970. */
export const NotedRun = s.object({
  number: s.number,
  purpose: s.string,
  /** Whether it goes on beside the agent. */
  early: s.boolean,
  at: s.number,
  ended: s.nullable(s.object({ at: s.number, outcome: s.string })),
});
export type NotedRun = s.Infer<typeof NotedRun>;

export const ProofOrder = s.object({
  command: s.string,
  /** Where it runs, if not in the folder that the job was started in. */
  folder: s.optional(s.string),
  timeoutMs: s.number,
  /** How many proving copies the checkout may have. */
  copies: s.withDefault(s.number, 1),
  /** With "all", a slow proof too gets the controls that only rank it. */
  controls: s.withDefault(s.oneOf("none", "needed", "all"), "needed"),
});
export type ProofOrder = s.Infer<typeof ProofOrder>;

/** "doubted" becomes a yes through an inspector. Neither a fix round nor an inspector can help "unusable". */
export type Standing = "passed" | "doubted" | "failed" | "unusable";

export function standingOf({ passed, evidence, rewrote }: Proof): Standing {
  if (evidence === "unrunnable" || evidence === "flaky") return "unusable";
  if (!passed) return "failed";
  if (rewrote.length > 0) return "unusable";
  return evidence === "altered" || evidence === "blind" ? "doubted" : "passed";
}

/** A pass that 0.1 recorded. In a job's copy, it may have run the checkout's code in place of the change. */
export function isEarlyPass(proof: Proof | null): boolean {
  return !!proof?.passed && proof.base === null;
}

/** The one rule for applying unread, for `check --code` and for choosing among changes. */
export function isYes(proof: Proof, review: Review | null | undefined): boolean {
  const standing = standingOf(proof);
  if (standing !== "doubted") return standing === "passed";
  return review?.verdict === "APPROVED" && review.told_evidence === proof.evidence;
}

/** How the proof ended, and what that is worth. Each follows "The proof" or "It". */
export function proofInWords(proof: Proof): [ending: string, worth?: string] {
  const { passed, exit_code, evidence, base_passed, exercised, rewrote } = proof;
  if (evidence === "unrunnable") return ["could not be run", "says nothing of the change"];
  if (evidence === "flaky") return ["is flaky", "both passed and failed on the same files"];
  if (!passed) return [exit_code === null ? "was stopped" : `failed with exit ${exit_code}`];
  if (isEarlyPass(proof)) return ["passed under claudor 0.1", "may not have read the change"];
  if (rewrote.length > 0) return ["does not count", "passed only after rewriting tracked files"];
  if (evidence === "altered")
    return ["is in doubt", "passes only with the changes to existing tests or to the proof itself"];
  if (evidence === "blind")
    return ["is in doubt", "passes even with the changed code broken, so it does not read that"];
  if (evidence === "fixes") return ["passed", "fails without the change, passes with it"];
  if (evidence !== "keeps") return ["passed"];
  const before = base_passed ? "passed before too" : "passes";
  return ["passed", `${before}, and ${exercised ? "reads the changed code" : "the change is not exercised"}`];
}

/** The same in one phrase. */
export function describeProof(proof: Proof): string {
  return proofInWords(proof).join(": it ");
}
