// What people naturally type that is no command, and the command that they meant.
import { existsSync } from "node:fs";
import type { Advice } from "../advice.ts";
import { ClaudorError, EXIT, usageError } from "../errors.ts";
import { findJob } from "../jobs/find.ts";
import { jobsThatFit } from "../jobs/fitting.ts";
import type { Job } from "../jobs/job.ts";
import { word as inWords } from "../render/advice.ts";
import { shellQuote } from "../text/shell-quote.ts";

const OTHER_NAMES: Record<string, string> = {
  "list ls jobs ps inbox": "status",
  show: "result",
  "stop kill abort": "cancel",
  "accept merge land": "apply",
  commit: "apply --commit",
  "pr push": "apply --pr",
  "reject drop rm delete": "discard",
  revert: "undo",
  "continue retry answer reply": "resume",
  "start new task": "delegate",
  "clean gc": "prune",
  install: "setup",
};

/** Ids have no vowels, so no word is the start of one by chance. */
async function jobNamed(word: string | undefined, cwd: string): Promise<Job | undefined> {
  if (!word || !/^\w{3,6}$/.test(word)) return undefined;
  return findJob(word, cwd).catch(() => undefined);
}

/** For a first word that is no command. */
export async function commandMeant(word: string, cwd: string): Promise<Advice | undefined> {
  const other = Object.entries(OTHER_NAMES).find(([names]) => names.split(" ").includes(word));
  if (other) return `Did you mean ${other[1]}?`;
  if (/\s/.test(word)) return { op: "delegate", text: word };
  const job = await jobNamed(word, cwd);
  return job && { op: "result", job: job.id };
}

/** For `resume` and `steer`, whose first word is an id even where it was meant as the text. Nothing is guessed. */
export async function notAnId(op: "resume" | "steer", words: string[], cwd: string): Promise<ClaudorError> {
  const [only, another] = await jobsThatFit(op === "resume" ? "continued" : "active", cwd);
  const command = inWords({ op, job: only && !another ? only.id : "ID", text: words.join(" ") });
  return new ClaudorError(
    "unknown_job",
    `No job has the id "${words[0]}". ${op} takes a first word for the id.`,
    {
      fix: `If it is your text, name the job: ${command}`,
      exit: EXIT.usage,
    },
  );
}

/** Throws if the one argument of `proof`, `inspect` or `review` names something that another form takes. */
export async function refuseMisplaced(name: string, word: string, cwd: string): Promise<void> {
  const job = name === "proof" && Bun.which(word) ? undefined : await jobNamed(word, cwd);
  if (job && name === "proof")
    throw usageError(`"${word}" is a job, but proof takes a command.`, { op: "proof", job: job.id });
  if (job) {
    throw usageError(
      `"${word}" is a job, but ${name} is for ${name === "review" ? "a plan" : "the checkout"}.`,
      `claudor resume ${job.id} "check your work" --review`,
    );
  }
  if (name !== "review") return;
  if (existsSync(word))
    throw usageError("review takes its plan by a flag.", `claudor review --plan ${shellQuote(word)}`);
  const { commitsMeant } = await import("../features/range/suggest.ts");
  const meant = await commitsMeant(cwd, word).catch(() => null);
  throw usageError("review is for a plan, and inspect for code.", { op: "inspect", ...meant });
}
