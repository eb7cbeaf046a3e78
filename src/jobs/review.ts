export type Severity = "high" | "medium" | "low";

export interface Finding {
  id: string;
  severity: Severity;
  path: string;
  line: number | null;
  evidence: string;
  fix: string;
  /** Set when the reviewed files have no such path or line. */
  missing?: "path" | "line";
  /** In a panel, the reviewers who raised it. */
  raised_by?: string[];
}

/** What a reviewer said. */
export interface Verdict {
  verdict: "APPROVED" | "REVISE" | "BLOCKED";
  summary: string;
  findings: Finding[];
  coverage: string[];
  limitations: string[];
}

/** A verdict, with what claudor saw for itself. */
export interface Review extends Verdict {
  /** Whether the reviewer's vendor is known to differ from the author's. */
  independence: "independent" | "unverified";
  /** Null when the agent's events do not show reads. */
  files_read: string[] | null;
  /** Set when the inspector was told that the proof's pass is in doubt, and why. */
  told_evidence?: "altered" | "blind";
}
