import * as s from "../schema.ts";
import { plural } from "../text/count.ts";

export const Severity = s.oneOf("high", "medium", "low");
export type Severity = s.Infer<typeof Severity>;

export const Finding = s.object({
  id: s.string,
  severity: Severity,
  path: s.string,
  line: s.nullable(s.number),
  evidence: s.string,
  fix: s.string,
  /** Set when the reviewed files have no such path or line. */
  missing: s.optional(s.oneOf("path", "line")),
  /** In a panel, the reviewers who raised it. */
  raised_by: s.optional(s.strings),
});
export type Finding = s.Infer<typeof Finding>;

/** What a reviewer said. */
export const Verdict = s.object({
  verdict: s.oneOf("APPROVED", "REVISE", "BLOCKED"),
  summary: s.string,
  findings: s.array(Finding),
  coverage: s.strings,
  limitations: s.strings,
});
export type Verdict = s.Infer<typeof Verdict>;

/** Which change a verdict is about. */
export const Scope = s.object({
  /** The commit that the change is measured from. Null where it starts from nothing, or from uncommitted files. */
  base: s.nullable(s.string),
  /** As in "12 files since origin/main". */
  base_name: s.string,
  /** How many changed. */
  files: s.number,
  /** Those of them that no reviewer was sent. */
  left_out: s.strings,
});
export type Scope = s.Infer<typeof Scope>;

export function describeScope({ files, base_name }: Pick<Scope, "files" | "base_name">): string {
  return `${plural(files, "file")} since ${base_name}`;
}

/** A verdict, with what claudor saw for itself. */
export const Review = s.object({
  ...Verdict.fields,
  /** Whether the reviewer's vendor is known to differ from the author's. */
  independence: s.oneOf("independent", "unverified"),
  /** Null when the agent's events do not show reads. */
  files_read: s.nullable(s.strings),
  /** Set when the inspector was told that the proof's pass is in doubt, and why. */
  told_evidence: s.optional(s.oneOf("altered", "blind")),
  /** A plan's review has none. */
  scope: s.optional(Scope),
});
export type Review = s.Infer<typeof Review>;
