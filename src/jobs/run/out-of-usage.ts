// How a job goes on when its agent's quota or plan refuses: with another agent, or after the reset.
import { setTimeout as sleep } from "node:timers/promises";
import { AGENTS } from "../../agents/registry.ts";
import { loadSettings } from "../../config/settings.ts";
import { type Failure, toFailure } from "../../errors.ts";
import { ringBell } from "../../store/bell.ts";
import { accessFor, parseAgentAndModel, resolveAgent } from "../choose-agent.ts";
import { agentOf, agentTookPart, type Job, type ResolvedAgent } from "../job.ts";
import { addToHistory, childrenOf, getJob, updateJob } from "../records.ts";
import type { JobContext } from "./context.ts";
import { retakePlace } from "./queue.ts";

/** What lets another agent take a turn over. Without it, none does. */
export interface Takeover {
  /** Throws if this agent may not do the work. */
  check(successor: ResolvedAgent): void | Promise<void>;
  /** All that an agent with a new session must be told. */
  prompt(): string | Promise<string>;
}

/** Hands the job to the first fallback that has not had it and may take it. False if there is none. */
export async function takeOver(run: JobContext, failure: Failure, { check }: Takeover): Promise<boolean> {
  const { job } = run;
  if (!job.spec.fallback?.length) return false;
  const settings = await loadSettings(job.repo);
  const tried = [...job.taken_over_from, job];
  for (const name of job.spec.fallback) {
    try {
      const choice = parseAgentAndModel(name);
      const successor = resolveAgent(settings, job.role, {
        ...choice,
        access: accessFor(choice.agent, job.access),
      });
      if (tried.some(({ agent, model }) => agent === successor.agent && model === successor.model)) continue;
      await check(successor);
      handTo(run, successor, failure);
      return true;
    } catch (error) {
      run.warn(`The fallback ${name} could not take over: ${toFailure(error).message}`);
    }
  }
  return false;
}

function handTo(run: JobContext, { cli, ...successor }: ResolvedAgent, error: Failure): void {
  const { job } = run;
  const { model, observed_model } = job;
  addToHistory(job, { state: "failed", error });
  const former = {
    agent: agentOf(job),
    model,
    observed_model,
    took_part: agentTookPart(job),
    reason: error.message,
  };
  run.update({
    ...successor,
    taken_over_from: [...job.taken_over_from, former],
    observed_model: null,
    cli_version: null,
    session_id: null,
    quota: null,
    spec: { cli },
    runtime: { agentResponded: "never", ownUsage: null },
  });
  for (const note of takeoverNotes(run.job)) run.warn(note);
}

/** Who took over and why, in this job and in those that work for it. */
export function takeoverNotes(job: Job): string[] {
  const what = job.role === "review" || job.role === "inspect" ? " the review" : "";
  const own = job.taken_over_from.map(({ reason }, at) => {
    const { agent, model } = job.taken_over_from[at + 1] ?? { agent: agentOf(job), model: job.model };
    return `${AGENTS[agent].label}${model ? ` (${model})` : ""} took over${what}, because ${reason}`;
  });
  return [...own, ...childrenOf(job).flatMap(takeoverNotes)];
}

/** For a quota that names no time, or that is still used up after it. */
const LOOK_AGAIN_MS = { unknown: 30 * 60_000, late: 5 * 60_000 };
/** Timers stand still while a laptop sleeps, so the clock is read this often. */
const CLOCK_MS = 60_000;

/** Sleeps until the quota is back, off the deadline and without a place in the queue. */
export async function waitForQuota(run: JobContext, { resets_at = "" }: Failure): Promise<void> {
  const named = Date.parse(resets_at);
  // A message names the minute, and the reset may come at its end.
  const reset = named % 60_000 === 0 ? named + 60_000 : named;
  const time = reset > Date.now() ? reset : Date.now() + LOOK_AGAIN_MS[reset ? "late" : "unknown"];
  const today = `${new Date().toLocaleDateString("sv")} `;
  const phase = `waiting for quota until ${new Date(time).toLocaleString("sv").slice(0, 16).replace(today, "")}`;
  const holder = placeHolder(run.job);
  run.phase(phase);
  if (holder) updateJob(holder.id, { phase, spec: { maxJobs: null } });
  ringBell();
  await run.offTheClock(async () => {
    while (Date.now() < time && !run.signal.aborted)
      await sleep(Math.min(time - Date.now(), CLOCK_MS), null, { signal: run.signal }).catch(() => {});
    if (holder?.spec.maxJobs) await retakePlace(holder.id, holder.spec.maxJobs, run.signal);
  });
  run.signal.throwIfAborted();
}

/** A child may share its parent's place. */
function placeHolder(job: Job): Job | null {
  if (job.spec.maxJobs) return job;
  return job.parent ? placeHolder(getJob(job.parent)) : null;
}
