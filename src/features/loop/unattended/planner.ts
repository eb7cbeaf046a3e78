// The agent that writes the unattended loop's plan and answers its findings.

import { writeFileSync } from "node:fs";
import { advice } from "../../../advice.ts";
import { ClaudorError } from "../../../errors.ts";
import type { Job, ResolvedAgent } from "../../../jobs/job.ts";
import { relativesOf } from "../../../jobs/records.ts";
import { type JobRunner, readTask } from "../../../jobs/run/context.ts";
import { startJob } from "../../../jobs/run/start.ts";
import { takeTurn } from "../../../jobs/run/take-turn.ts";
import { sha256 } from "../../../verify/approvals/record.ts";
import { checkObservedModel } from "../../../verify/review/independence.ts";
import { openFindings, planRounds } from "../caps.ts";
import type { PlanningParams } from "../kind.ts";
import type { Loop } from "../loop.ts";
import type { Plan } from "../plan.ts";
import { planningPrompt, readRevision, revisionPrompt } from "../steps/prompts.ts";
import { requestFor, type Step } from "../steps/step.ts";

export interface Draft extends Plan, PlanningParams {
  feedback: string | null;
  job: Job;
}

export const planningWork: JobRunner<"plan"> = async (run) => {
  const { answer } = await takeTurn(run, readTask(run.job));
  checkObservedModel(run.job);
  if (readRevision(answer).text !== "") return;
  throw new ClaudorError("no_result", "The planner's reply holds no plan.", {
    fix: advice`See \`${{ op: "logs", job: run.job.id }}\`.`,
  });
};

/** The planner's latest finished answer. It is also kept as a file, for the user. */
export function readDraft(parent: Job, path: string): Draft | null {
  const job = plannerJobs(parent).findLast(({ state }) => state === "done");
  if (!job) return null;
  const { text, feedback } = readRevision(job.answer ?? "");
  writeFileSync(path, `${text}\n`, { mode: 0o600 });
  return { path, text, sha256: sha256(text), feedback, job, ...job.params };
}

/** A planner may answer the findings without changing the plan, so the text cannot tell. */
export function answersLastReview(draft: Draft, loop: Loop): boolean {
  return draft.answers === lastReview(loop);
}

export function startPlanning(step: Step, planner: ResolvedAgent, draft: Draft | null): Promise<Job> {
  const { loop } = step;
  const parent = step.parent as Job;
  const last = plannerJobs(parent).at(-1);
  return startJob({
    ...requestFor(step),
    role: "ask",
    title: `Plan: ${parent.title}`,
    task: draft
      ? revisionPrompt(draft.text, openFindings(loop))
      : planningPrompt(readTask(parent), loop.proof as string),
    kind: "plan",
    params: { answers: lastReview(loop) },
    result: {},
    worker: planner,
    place: "workspace",
    previous: last?.agent === planner.agent && last.error?.code !== "session_lost" ? last : undefined,
  });
}

function lastReview(loop: Loop): string | null {
  return planRounds(loop).at(-1)?.job ?? null;
}

function plannerJobs(parent: Job): Job<"plan">[] {
  return relativesOf(parent).filter((job) => job.kind === "plan");
}
