// A review's result for a CI system to read.
import { version } from "../../../package.json";
import { EXIT } from "../../errors.ts";
import { isActive, type Job } from "../../jobs/job.ts";
import { exitCodeOf } from "../../jobs/outcome.ts";
import { describeProof, isYes } from "../../jobs/proof.ts";
import { type Finding, Severity } from "../../jobs/review.ts";
import type { FORMAT_FLAG } from "../../operations/shared.ts";
import { lines } from "../../text/layout.ts";
import { printable } from "../../text/printable.ts";
import { failureText } from "../advice.ts";
import { reviewText } from "../review.ts";

export type Format = (typeof FORMAT_FLAG.format.choices)[number];

export function formatted(job: Job, format: Format): string {
  return format === "github" ? annotations(job) : JSON.stringify(sarif(job), null, 2);
}

const SARIF_LEVELS = { high: "error", medium: "warning", low: "note" } as const;
type Level = (typeof SARIF_LEVELS)[Severity];

/** All that the result says apart from the findings. An empty list of those must not pass for an approval. */
function remarks(job: Job): { level: Level; text: string }[] {
  const { review, proof, error, result, warnings } = job;
  const said: [Level, string | false | null | undefined][] = [
    ["error", isActive(job) && `Job ${job.id} is still running.`],
    ["error", error && failureText(error)],
    ["error", result.stopped],
    [
      proof && isYes(proof, review) ? "note" : "error",
      proof && lines(`The proof \`${proof.command}\` ${describeProof(proof)}.`, proof.excerpt),
    ],
    ...warnings.map((warning): [Level, string] => ["warning", warning]),
    [review?.verdict === "APPROVED" ? "note" : "error", review && reviewText({ ...review, findings: [] })],
  ];
  const isSilent = said.every(([level, text]) => !text || level === "warning");
  said.push(["error", isSilent && `Job ${job.id} had no review and no proof.`]);
  return said.flatMap(([level, text]) => (text ? [{ level, text: printable(text) }] : []));
}

function findingMessage({ evidence, fix }: Finding): string {
  return printable(`${evidence}\nFix: ${fix}`);
}

function annotations(job: Job): string {
  const findings = (job.review?.findings ?? []).map((finding) => {
    const { id, severity, path, line, missing } = finding;
    const title = `claudor ${id} (${severity})`;
    const level = SARIF_LEVELS[severity];
    if (missing === "path") return annotation(level, { title }, `${path}: ${findingMessage(finding)}`);
    return annotation(level, { file: path, line: missing ? null : line, title }, findingMessage(finding));
  });
  // A step shows only its first ten of each level, and the verdict must be among them.
  return lines(
    ...remarks(job).map(({ level, text }) => annotation(level, { title: "claudor" }, text)),
    ...findings,
  );
}

/** One line, whatever the text holds, so that the runner reads no command in it. */
function annotation(level: Level, properties: Record<string, string | number | null>, text: string): string {
  const listed = Object.entries(properties)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => `${name}=${escaped(String(value)).replace(/[:,]/g, encodeURIComponent)}`);
  return `::${level === "note" ? "notice" : level} ${listed.join(",")}::${escaped(text)}`;
}

/** The runner's older form of a command, `##[name]`, counts anywhere in a line. */
function escaped(text: string): string {
  return text.replace(/[%\r\n]/g, encodeURIComponent).replaceAll("##[", "## [");
}

function sarif(job: Job): object {
  const { review } = job;
  const exitCode = exitCodeOf(job);
  const rules = Severity.values.map((severity) => ({
    id: severity,
    shortDescription: { text: `A reviewer's finding of ${severity} severity` },
    defaultConfiguration: { level: SARIF_LEVELS[severity] },
  }));
  const judged = !!review && (review.verdict !== "BLOCKED" || review.findings.length > 0);
  const invocation = {
    executionSuccessful: judged && (exitCode === EXIT.ok || exitCode === EXIT.no),
    exitCode,
    toolExecutionNotifications: remarks(job).map(({ level, text }) => ({ level, message: { text } })),
  };
  const run = {
    tool: { driver: { name: "claudor", version, rules } },
    invocations: [invocation],
    // In SARIF an empty list says that nothing was found, and no list that nobody looked.
    results: judged ? review.findings.map(sarifResult) : undefined,
    properties: { job: job.id, verdict: review?.verdict ?? null, independence: review?.independence ?? null },
  };
  return { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
}

function sarifResult(finding: Finding): object {
  const { id, severity, path, line, missing, raised_by } = finding;
  const uri = path.toWellFormed().split("/").filter(Boolean).map(encodeURIComponent).join("/") || ".";
  const region = line && !missing ? { startLine: line } : undefined;
  return {
    ruleId: severity,
    level: SARIF_LEVELS[severity],
    message: { text: findingMessage(finding) },
    locations: [{ physicalLocation: { artifactLocation: { uri, uriBaseId: "%SRCROOT%" }, region } }],
    properties: { id, missing, raised_by },
  };
}
