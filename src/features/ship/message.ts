// What a commit and a pull request say. Evidence that was not gathered on a commit's own files is never given as its.

import { liveInstructions, turnsOfChange } from "../../jobs/instructions.ts";
import { type Job, treesOf } from "../../jobs/job.ts";
import type { Committed } from "../../jobs/landing.ts";
import { describeProof } from "../../jobs/proof.ts";
import { makerOf } from "../../jobs/records.ts";
import type { Review } from "../../jobs/review.ts";
import { oneLine, printable } from "../../text/printable.ts";
import { holdsKnownKey } from "../../text/secrets.ts";
import { authorsOfJob } from "../../verify/authorship/code.ts";
import { vendorTrailers } from "../../verify/authorship/signatures.ts";
import { paragraphs } from "../../verify/review/prompts.ts";
import { hideSecrets } from "../../verify/sending/hide-values.ts";

const SUBJECT_WIDTH = 72;
const TEXT_KEPT = 2000;

type Evidence = Pick<Committed, "proof" | "files">;

/** Fit to be published: without this machine's paths, a secret, or more than a reader wants. */
function publishable(job: Job, secrets: string[], text: string): string {
  const { workspace, repo } = makerOf(job);
  const local = [workspace ?? repo, repo].reduce(
    (rest, folder) => rest.replaceAll(`${folder}/`, "").replaceAll(folder, "."),
    printable(text),
  );
  const safe = local.replace(/-----BEGIN [A-Z ]*PRIVATE KEY.*?(-----END[^\n]*|$)/gs, "[redacted]");
  const keyless = safe.replace(/^.+$/gm, (line) => (holdsKnownKey(line) ? "[redacted]" : line)).trim();
  // A reviewer gets a hash of each value, against which the public could try guesses.
  const kept = hideSecrets(keyless, secrets).replace(/\[redacted \w+\]/g, "[redacted]");
  return kept.length > TEXT_KEPT ? `${kept.slice(0, TEXT_KEPT).toWellFormed()}…` : kept;
}

function taskOf(job: Job, secrets: string[]): string {
  const maker = makerOf(job);
  const tasks = new Set(liveInstructions(maker, turnsOfChange(maker)));
  return publishable(job, secrets, paragraphs(...tasks) || job.title);
}

function subjectOf(task: string): string {
  const line = oneLine(task.split("\n")[0] ?? "", 400).replace(/^#+ +/, "");
  const sentence = line.replace(/\. +[A-Z].*$|\.$/, "");
  return sentence.length <= SUBJECT_WIDTH
    ? sentence
    : `${sentence.slice(0, SUBJECT_WIDTH).replace(/ \S*$/, "")}…`;
}

function wrapped(text: string): string {
  return Bun.wrapAnsi(text, SUBJECT_WIDTH, { trim: false }).replace(/ +$/gm, "");
}

/** The agent's words are set in, so that none can pass for a line of evidence. The evidence names its `tree`, since an amend keeps the message. */
export function commitMessage(
  job: Job,
  { proof, files, tree }: Evidence & { tree: string },
  secrets: string[],
  given?: string,
): string {
  const task = taskOf(job, secrets);
  const subject = given ?? subjectOf(task);
  const answer = publishable(job, secrets, makerOf(job).answer ?? "");
  const review = files === job.tree && job.review;
  const trailers = [
    proof && `Proof: ${oneLine(publishable(job, secrets, proof.command))} (${describeProof(proof)})`,
    review && `Review: ${verdictOf(job, review)}`,
    (proof || review) && `Checked-tree: ${tree}`,
    ...vendorTrailers(authorsOfJob(job)),
  ];
  return `${paragraphs(
    subject,
    task.replace(/\.$/, "") !== subject && wrapped(task),
    answer && `${nameOf(makerOf(job))} reports:\n${wrapped(answer).replace(/^(?=.)/gm, "  ")}`,
    trailers
      .filter(Boolean)
      .map(String)
      .map(wrapped)
      .map((text) => text.replaceAll("\n", "\n "))
      .join("\n"),
  )}\n`;
}

function nameOf({ agent, observed_model, model }: Pick<Job, "agent" | "observed_model" | "model">): string {
  const known = observed_model ?? model;
  return `${agent ?? "The agent"}${known ? ` (${oneLine(known, 60)})` : ""}`;
}

function verdictOf(job: Job, { verdict, independence }: Review): string {
  const { result } = makerOf(job);
  const by = "inspector" in result && result.inspector ? ` by ${nameOf(result.inspector)}` : "";
  return `${verdict}${by}${independence === "independent" ? "" : ", independence unverified"}`;
}

/** In a fence, text mentions nobody, closes no issue and draws nothing. */
function fenced(text: string): string {
  const longest = Math.max(2, ...Array.from(text.matchAll(/`+/g), ([run]) => run.length));
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${wrapped(text)}\n${fence}`;
}

export function pullRequestText(
  shipped: [job: Job, commit: Committed][],
  secrets: string[],
): { title: string; body: string } {
  const more = shipped.length > 1 ? `, and ${shipped.length - 1} more` : "";
  return {
    title: `${shipped[0]?.[1].subject}${more}`,
    body: `${shipped.map(([job, commit]) => describeCommit(job, commit, secrets)).join("\n\n")}\n`,
  };
}

function describeCommit(job: Job, { id, proof, files }: Committed, secrets: string[]): string {
  const { review } = job;
  const answer = publishable(job, secrets, makerOf(job).answer ?? "");
  const elsewhere =
    job.proof && ` On the job's own files, which differ, the proof ${describeProof(job.proof)}.`;
  const findings = review?.findings.map(({ severity, path, evidence }) => `${severity} ${path}: ${evidence}`);
  const caveat =
    files === treesOf(job).tree ? "" : " That is of the job's own files, which differ from this commit's.";
  return paragraphs(
    `## Commit ${id}`,
    `**Task**\n\n${fenced(taskOf(job, secrets))}`,
    answer && `**What ${nameOf(makerOf(job))} reports**\n\n${fenced(answer)}`,
    proof
      ? `**Proof:** on this commit's files it ${describeProof(proof)}. Evidence: ${proof.evidence ?? "none"}.\n\n${fenced(publishable(job, secrets, proof.command))}`
      : `**Proof:** none was run on this commit's files.${elsewhere ?? ""}`,
    review
      ? `**Review:** ${verdictOf(job, review)}.${caveat}\n\n${fenced(publishable(job, secrets, [review.summary, ...(findings ?? [])].join("\n")))}`
      : "**Review:** none.",
  );
}
