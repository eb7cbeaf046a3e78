// The supervisor's side of `steer`: handing corrections to the agent, and knowing which of them it has.
import { sessionHolds } from "../../agents/run-turn.ts";
import type { Message, TurnEvent, TurnOptions } from "../../agents/types.ts";
import { until } from "../../store/bell.ts";
import { threadFile } from "../../store/paths.ts";
import { oneLine } from "../../text/printable.ts";
import { workingFolder } from "../change/job-workspace.ts";
import type { Job, JobPatch } from "../job.ts";
import { getJob, updateJob } from "../records.ts";
import { type JobContext, withSignal } from "../run/context.ts";
import type { Steer } from "../runtime.ts";
import { deliveredSteers, OUTDATED, pendingSteers, steered } from "./steers.ts";

/** The way of the pending corrections into one run of the agent. */
export interface Delivery {
  /** Those that were waiting, to be sent with the prompt. */
  waiting: Message | null;
  inbox: TurnOptions["inbox"];
  onEvent(event: TurnEvent): void;
  /** After the run. Returns whether the agent has got any. */
  settle(succeeded: boolean): Promise<boolean>;
}

export function startDelivery(run: JobContext): Delivery {
  const sent = new Map<string, Steer[]>();
  const compose = (steers: Steer[]): Message => {
    const id = crypto.randomUUID();
    sent.set(id, steers);
    return { id, text: steers.map(forAgent).join("\n\n") };
  };
  const receive = (id = ""): void => {
    const steers = sent.get(id);
    if (steers && sent.delete(id)) run.update((job) => markDelivered(job, steers));
  };
  const first = pendingSteers(run.update({}));
  const earlier = deliveredSteers(run.job).length;
  const waiting = first.length > 0 ? compose(first) : null;
  return {
    waiting,
    inbox(deliver) {
      const handed = new Set(first.map(({ at }) => at));
      return watchSteers(run.job.id, (pending) => {
        const fresh = pending.filter(({ at }) => !handed.has(at));
        for (const { at } of fresh) handed.add(at);
        if (fresh.length > 0) deliver(compose(fresh));
      });
    },
    onEvent(event) {
      if (event.type === "received") receive(event.id);
      if (event.type === "message" || event.type === "tool_started") receive(waiting?.id);
    },
    async settle(succeeded) {
      if (succeeded) receive(waiting?.id);
      const found = await foundInSession(run.update({}));
      return deliveredSteers(run.update((job) => markDelivered(job, found))).length > earlier;
    },
  };
}

/** A new session has none of them. */
export function deliverAnew(run: JobContext): void {
  run.update(({ runtime }) => ({
    runtime: { steers: runtime.steers?.map((steer) => ({ ...steer, delivered: false })) },
  }));
}

/** For work that a correction makes pointless. It is stopped then, and its failure is none of the job's. */
export async function unlessSteered<Run extends JobContext>(
  run: Run,
  work: (side: Run) => Promise<void>,
): Promise<void> {
  const stop = new AbortController();
  using _watch = watchSteers(run.job.id, () => stop.abort(steered()));
  try {
    if (!stop.signal.aborted) await work(withSignal(run, stop.signal));
  } catch (error) {
    if (run.signal.aborted || !isSteered(run)) throw error;
  }
}

export function isSteered({ job }: JobContext): boolean {
  return pendingSteers(getJob(job.id)).length > 0;
}

/** Takes no more corrections, unless one is waiting: then it returns false. One transaction decides that. */
export function closeToSteers(run: JobContext): boolean {
  const job = run.update((job) => (pendingSteers(job).length > 0 ? {} : { runtime: { takesSteers: false } }));
  return pendingSteers(job).length === 0;
}

/** For a job that is ending, however that came about. */
export async function reportUndelivered(ending: Job): Promise<void> {
  const { id } = ending;
  const found = await foundInSession(ending);
  const job = updateJob(id, (job) => markDelivered(job, found));
  const notes = pendingSteers(job).map(
    ({ text }) => `A correction was not delivered, and will be if the job is resumed: ${oneLine(text, 200)}`,
  );
  updateJob<"delegate">(id, ({ warnings }) => ({
    ...OUTDATED,
    warnings: [...new Set([...warnings, ...notes])],
  }));
}

function watchSteers(id: string, onPending: (pending: Steer[]) => void): Disposable {
  const stop = new AbortController();
  const look = (): undefined => {
    const pending = stop.signal.aborted ? [] : pendingSteers(getJob(id));
    if (pending.length > 0) onPending(pending);
  };
  // What a failed watch misses is still delivered after the turn.
  until(look, { signal: stop.signal, everyMs: 5000 }).catch(() => {});
  return { [Symbol.dispose]: () => stop.abort() };
}

function markDelivered({ runtime }: Job, steers: Steer[]): JobPatch {
  const got = new Set(steers.map(({ at }) => at));
  const marked = runtime.steers?.map((steer) => (got.has(steer.at) ? { ...steer, delivered: true } : steer));
  return { runtime: { steers: marked } };
}

/** An agent that was stopped or refused before it could reply may have saved the message all the same. */
async function foundInSession(job: Job): Promise<Steer[]> {
  const { agent, session_id: session } = job;
  const pending = pendingSteers(job);
  if (!agent || !session || pending.length === 0) return [];
  const where = { session, cwd: workingFolder(job), stateDir: threadFile(job.thread, "agent") };
  const held = await sessionHolds(agent, where, pending.map(heading));
  return pending.filter((steer) => held.includes(heading(steer)));
}

function heading({ at }: Steer): string {
  return `The user corrected the task at ${at}.`;
}

function forAgent(steer: Steer): string {
  return `${heading(steer)} This goes before anything earlier that it contradicts. Finish the task with it, and end with an account of all of your work.\n\n${steer.text}`;
}
