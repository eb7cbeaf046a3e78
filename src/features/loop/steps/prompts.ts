import type { Finding } from "../../../jobs/review.ts";
import { paragraphs, quoted } from "../../../verify/review/prompts.ts";

interface Earlier {
  findings: Finding[];
  feedback: string | null;
}

const findingsText = (findings: Finding[]): string => quoted("findings", JSON.stringify(findings, null, 1));

export function planReviewPrompt(name: string, plan: string, { findings, feedback }: Earlier): string {
  return paragraphs(
    `Review this plan before anything is built. Check its claims against the repository around you. Look for wrong assumptions, missing cases, risks to data, steps out of order, and acceptance checks that would not prove the goal. For a finding about the plan itself, the path is ${name}.`,
    findings.length > 0 &&
      `The last round raised these findings. Judge the plan as it is now. Repeat one that still stands with the same id and the same evidence, word for word, and give new ones new ids.\n${findingsText(findings)}`,
    feedback
      ? `The author answers:\n${quoted("dispositions", feedback)}`
      : findings.length > 0 && "The author gave no answer to them.",
    quoted("plan", plan),
  );
}

export function buildPrompt(plan: string): string {
  return paragraphs(
    "Carry out this plan. Keep to its scope, do not edit the plan, and say where you had to depart from it.",
    quoted("plan", plan),
  );
}

export function ownPartNote(files: string[]): string {
  return `Two vendors wrote this change, and another reviewer inspects your vendor's part. Your verdict is on the other's work, which is in these files; the rest is context.\n${quoted("files", files.join("\n"))}`;
}

export function planningPrompt(goal: string, proof: string): string {
  return paragraphs(
    `Write an implementation plan for the goal below. Read the code first. Nobody can answer questions, so state your assumptions. Give the files to change, the steps, the risks and acceptance checks. \`${proof}\` will be run to prove the result. Reply with the plan alone, in Markdown.`,
    quoted("goal", goal),
  );
}

export function revisionPrompt(plan: string, findings: Finding[]): string {
  return paragraphs(
    "A reviewer raised these findings on your plan. Check each against the code, since reviewers can be wrong. Reply with the whole revised plan between <plan> and </plan>, then one line for each finding id that says what you changed, or why you did not.",
    findingsText(findings),
    quoted("your-plan", plan),
  );
}

/** Splits a planner's reply into the plan and its answers to the findings. */
export function readRevision(reply: string): { text: string; feedback: string | null } {
  const [, before = "", text, after = ""] = reply.match(/^(.*?)<plan>(.*)<\/plan>(.*)$/s) ?? [];
  return text === undefined
    ? { text: reply.trim(), feedback: null }
    : { text: text.trim(), feedback: (before + after).trim() || null };
}
