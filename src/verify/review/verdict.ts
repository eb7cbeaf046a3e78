import * as z from "zod/mini";
import type { Finding, Severity, Verdict } from "../../jobs/review.ts";
import { printable } from "../../text/printable.ts";
import { outerObjects, parseLoosely, readableObjects } from "./json-in-text.ts";
import { withUniqueIds } from "./same-finding.ts";

const text = z.string().check(z.overwrite(printable), z.trim(), z.minLength(1));

const StatedFinding = z.object({
  id: text,
  severity: z.enum(["high", "medium", "low"]),
  path: text,
  line: z._default(z.nullable(z.int().check(z.minimum(1))), null),
  evidence: text,
  fix: text,
});

const Reply = z.object({
  verdict: z.enum(["APPROVED", "REVISE", "BLOCKED"]),
  summary: text,
  findings: z.array(StatedFinding),
  coverage: z.array(text),
  limitations: z.array(text),
});

const VERDICT_WORDS: Record<Verdict["verdict"], RegExp> = {
  APPROVED: /^approved?$/i,
  REVISE:
    /^(revise|reject(ed)?|request[ _-]changes|changes[ _-]requested|needs[ _-](work|changes|revision))$/i,
  BLOCKED: /^blocked$/i,
};

const SEVERITY_WORDS: Record<Severity, RegExp> = {
  high: /^(high|critical|blocker|blocking|severe|major|error|p[01])$/i,
  medium: /^(medium|med|moderate|warning|p2)$/i,
  low: /^(low|minor|nit(pick)?|trivial|info|suggestion|p[34])$/i,
};

/** For agents that can enforce it. Strict modes want every field required and refuse bounds. */
export function verdictSchema(): object {
  const unsupported = ["$schema", "default", "minLength", "minimum", "maximum"];
  const schema = z.toJSONSchema(Reply, { target: "draft-7" });
  return JSON.parse(JSON.stringify(schema, (key, value) => (unsupported.includes(key) ? undefined : value)));
}

export type Reading = { verdict: Verdict } | { problem: string };

/** Finds the verdict in a reply, bare, fenced or in prose. Whatever is in doubt is never an approval. */
export function readVerdict(reply: string): Reading {
  if (reply.trim() === "") return { problem: "the reply is empty" };
  const sources = new Set<string>();
  for (const source of outerObjects(reply)) {
    if (source === null) return { problem: "the reply is cut off inside a JSON object" };
    if (/"verdict"\s*:/.test(source)) sources.add(source);
  }
  const [source, ...others] = sources;
  if (source === undefined) return { problem: 'the reply holds no JSON object with a "verdict"' };
  if (others.length > 0) return { problem: "the reply holds more than one verdict" };
  // JSON.parse would let a second key overrule the first.
  if (/(?<!\\)"(verdict|findings)"\s*:.*(?<!\\)"\1"\s*:/s.test(source))
    return { problem: "the verdict repeats a key" };

  let value: Fields;
  try {
    value = parseLoosely(source) as Fields;
  } catch (error) {
    return { problem: `the verdict is not valid JSON (${(error as Error).message})` };
  }
  const { data, error } = Reply.safeParse(tidyReply(value));
  if (!data) return { problem: `"${error.issues[0]?.path.join(".")}" is missing or invalid` };
  const verdict = withFindings(data, data.findings);
  const problem = contradiction(verdict);
  return problem ? { problem } : { verdict };
}

/** Reads the reply to a request for repair. What the first reply objected to still stands. */
export function readRepair(first: string, reply: string): Reading {
  const reading = readVerdict(reply);
  if ("problem" in reading) return reading;
  const findings = [...reading.verdict.findings];
  const unmatched = new Set(findings);
  const said = [...readableObjects(first)].flatMap(salvage);
  for (const finding of said) {
    const twin =
      [...unmatched].find(({ evidence }) => evidence === finding.evidence) ??
      [...unmatched].find(({ id, path }) => id === finding.id && [path, "."].includes(finding.path));
    if (!twin) findings.push(finding);
    else {
      unmatched.delete(twin);
      findings[findings.indexOf(twin)] = { ...twin, severity: graver(twin.severity, finding.severity) };
    }
  }
  const verdict = withFindings(reading.verdict, findings);
  if (verdict.verdict !== "APPROVED" || !objects(first)) return { verdict };
  return findings.length > 0
    ? { verdict: { ...verdict, verdict: "REVISE" } }
    : { problem: "the repair approves what the first reply did not" };
}

export function graver(a: Severity, b: Severity): Severity {
  return a === "high" || b === "low" ? a : b;
}

/** Whether a reply that could not be read shows any sign of a no. */
function objects(reply: string): boolean {
  const values = (key: string): string[] =>
    Array.from(
      reply.matchAll(new RegExp(`\\b${key}["'*]*\\s*:[\\s"'*]*(\\w+)`, "gi")),
      ([, word = ""]) => word,
    );
  return (
    values("verdict").some((word) => !VERDICT_WORDS.APPROVED.test(word)) ||
    values("severity").some((word) => !SEVERITY_WORDS.low.test(word)) ||
    /\b(REVISE|BLOCKED)\b/.test(reply) ||
    /(not|n't) (be )?approve|request(ing)? changes|changes requested/i.test(reply)
  );
}

/** A finding in whatever shape. One whose severity cannot be told counts as high. */
function salvage(stated: Fields, at: number): Finding[] {
  if ("verdict" in stated || !("severity" in stated || "evidence" in stated)) return [];
  const tidy = tidyFinding(stated, at);
  const words = (value: unknown, otherwise: string): string => text.safeParse(value).data ?? otherwise;
  return [
    {
      id: words(tidy.id, "F1"),
      severity: StatedFinding.shape.severity.safeParse(tidy.severity).data ?? "high",
      path: words(tidy.path, "."),
      line: tidy.line,
      evidence: words(tidy.evidence, printable(JSON.stringify(stated))),
      fix: words(tidy.fix, "The reviewer gave none."),
    },
  ];
}

/** A high or medium finding outweighs the word APPROVED. */
function withFindings(verdict: Verdict, findings: Finding[]): Verdict {
  const overruled = verdict.verdict === "APPROVED" && findings.some(({ severity }) => severity !== "low");
  return { ...verdict, verdict: overruled ? "REVISE" : verdict.verdict, findings: withUniqueIds(findings) };
}

type Fields = Record<string, unknown>;

function tidyReply(reply: Fields): Fields {
  const list = (value: unknown): unknown =>
    typeof value === "string" ? [value].filter(Boolean) : (value ?? []);
  return {
    ...reply,
    verdict: meaningOf(reply.verdict, VERDICT_WORDS),
    findings: Array.isArray(reply.findings)
      ? reply.findings.map((finding, at) => tidyFinding({ ...finding }, at))
      : reply.findings,
    coverage: list(reply.coverage),
    limitations: list(reply.limitations),
  };
}

function tidyFinding(finding: Fields, at: number): Fields & { line: number | null } {
  const id = String(finding.id ?? at + 1);
  const line = Number(String(finding.line).match(/^\D*(\d{1,9})/)?.[1]);
  return {
    ...finding,
    id: /^\d+$/.test(id) ? `F${id}` : id,
    severity: meaningOf(finding.severity, SEVERITY_WORDS),
    path: finding.path ?? finding.file,
    line: line > 0 ? line : null,
  };
}

function meaningOf(word: unknown, meanings: Record<string, RegExp>): string | undefined {
  return Object.entries(meanings).find(
    ([, words]) => typeof word === "string" && words.test(word.trim()),
  )?.[0];
}

function contradiction({ verdict, findings, coverage, limitations }: Verdict): string | undefined {
  if (verdict === "REVISE" && findings.length === 0) return "REVISE needs a finding";
  if (verdict === "BLOCKED" && limitations.length === 0) return "BLOCKED needs a limitation";
  if (verdict !== "BLOCKED" && coverage.length === 0) return "coverage must say what was examined";
  return undefined;
}
