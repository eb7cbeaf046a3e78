import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TRY_AGAIN } from "../../advice.ts";
import { CARRIED_NOTE, CUT_SHORT_NOTE } from "../../agents/background/unfinished.ts";
import { isOutOfUsage } from "../../agents/failures.ts";
import { AGENTS } from "../../agents/registry.ts";
import { runTurn } from "../../agents/run-turn.ts";
import type { Turn, TurnEvent, TurnResult } from "../../agents/types.ts";
import { addUsage } from "../../agents/usage.ts";
import { loadSettings } from "../../config/settings.ts";
import { ClaudorError } from "../../errors.ts";
import { cacheFolder, jobFile, threadFile } from "../../store/paths.ts";
import { formatDuration } from "../../text/duration.ts";
import { captureChange, lostWorkspace, WORKSPACE_LOST } from "../change/capture.ts";
import { saveStepsOfTurn } from "../change/saving/turn-steps.ts";
import { describeSetAsideWork, isLeftOutOfChange } from "../change/set-aside-work.ts";
import { denialsBriefing, inheritedDenials, noteForbiddenRun } from "../inherited-rules.ts";
import { agentOf, sessionHasBegun } from "../job.ts";
import { splitQuestion } from "../question.ts";
import { deliverAnew, isSteered, startDelivery } from "../steering/delivery.ts";
import { agentVariables } from "../surroundings/surroundings.ts";
import { checkAccess, checkUnchanged } from "./access-violations.ts";
import type { JobContext } from "./context.ts";
import { recordUsage } from "./context.ts";
import { whereaboutsOf, withholdForTurn } from "./denied-files.ts";
import { type FinishedCall, liveCard } from "./live-card.ts";
import { type Takeover, takeOver, waitForQuota } from "./out-of-usage.ts";

export interface Reply {
  answer: string;
  calls: FinishedCall[];
}

export interface TakeTurnOptions {
  /** A JSON Schema for the answer. */
  schema?: object;
  takeover?: Takeover;
  /** Whether the user's corrections reach the agent, and the turn goes on until it has had them all. */
  steerable?: boolean;
  /** Called each time that the agent's program has been started. */
  onLaunch?(): void;
  /** Called when the agent has finished well, before its change is saved. That may fail before the `tree` is known. */
  onFinish?(tree: Promise<string>): void;
}

export const CONTINUE = "Your last turn was interrupted. Check what is already done, then finish the task.";

const INTERRUPTED = "Your last turn was interrupted, and any command that was running was stopped.";

/**
 * Sends one prompt in the job's session, with its retries, and saves the change that the turn leaves.
 * Throws unless the agent reported success and kept to its access.
 */
export async function takeTurn(
  run: JobContext,
  firstPrompt: string,
  { schema, takeover, steerable, onLaunch, onFinish }: TakeTurnOptions = {},
): Promise<Reply> {
  let prompt = firstPrompt;
  const before = run.job;
  const calls: FinishedCall[] = [];
  // Once the session holds the prompt, this is sent in its place.
  let goOn: string | null = null;
  let uncounted = false;
  const writers: Writer[] = [];
  let result: TurnResult;
  for (let retry = 0; ; ) {
    const attempt = await attemptTurn(run, (run.job.session_id ? goOn : null) ?? prompt, {
      schema,
      steerable,
      onLaunch,
    });
    result = attempt.result;
    if (attempt.heard || goOn !== null) goOn = CONTINUE;
    uncounted = !result.usage && (uncounted || attempt.countsLater);
    calls.push(...attempt.calls);
    writers.push(...attempt.writers);
    if (run.signal.aborted) break;
    if (result.interrupted || (!result.failure && isSteered(run))) {
      if (!result.interrupted) goOn = "";
      else if (goOn !== null) goOn = INTERRUPTED;
      // Stopped this early, it may have saved only a part of its new session.
      else if (!sessionHasBegun(run.job)) startAnew(run);
      continue;
    }
    if (
      result.failure?.code === "session_lost" &&
      run.job.runtime.agentResponded === "never" &&
      run.job.session_id
    ) {
      // The agent never began that session, so a new one loses nothing.
      startAnew(run);
      goOn = null;
      continue;
    }
    if (result.failure && isOutOfUsage(result.failure.code)) {
      // Whoever goes on is told of the change so far, and a long wait must not hold it unsaved.
      run.update(await captureChange(run.job));
      if (takeover && (await takeOver(run, result.failure, takeover))) {
        startAnew(run);
        [prompt, goOn, retry] = [await takeover.prompt(), null, 0];
        continue;
      }
      if (result.failure.code !== "quota" || !run.job.spec.waitForQuota) break;
      await waitForQuota(run, result.failure);
      retry = 0;
      continue;
    }
    if (!result.retryable || retry >= run.job.spec.retries) break;
    const pause = Math.min(1000 * 2 ** retry, 60_000);
    run.phase(`retrying in ${formatDuration(pause)} (${result.failure?.code})`);
    await sleep(pause, null, { signal: run.signal }).catch(() => run.signal.throwIfAborted());
    retry++;
    run.update(({ attempts }) => ({ attempts: attempts + 1 }));
  }
  if (uncounted) recordUsage(run, null);

  const tree = Promise.withResolvers<string>();
  if (!result.failure) onFinish?.(tree.promise);
  run.update(await captureChange(run.job, undefined, tree.resolve));
  if (lostWorkspace(run.job)) throw new ClaudorError("workspace_missing", WORKSPACE_LOST, { fix: TRY_AGAIN });
  const notes = await describeSetAsideWork(run.job);
  // This turn may have put right what an earlier one left out.
  const isTakenUp = (command: string): boolean =>
    run.job.tree !== before.tree ||
    calls.some(
      ({ kind, outcome, target }) => kind === "shell" && outcome === "ok" && target.includes(command),
    );
  const isOutdated = (text: string): boolean =>
    text.startsWith(CARRIED_NOTE)
      ? !result.failure && isTakenUp(text.slice(CARRIED_NOTE.length))
      : isLeftOutOfChange(text) && !notes.includes(text);
  if (run.job.warnings.some(isOutdated))
    run.update(({ warnings }) => ({ warnings: warnings.filter((text) => !isOutdated(text)) }));
  for (const note of notes) run.warn(note);
  const changed = new Set(run.job.files.map(({ path }) => join(run.job.workspace ?? run.job.repo, path)));
  for (const { command, files } of writers)
    if (files.some((path) => changed.has(path))) run.warn(`${CUT_SHORT_NOTE}${command}`);
  await checkAccess(run.job, calls);
  checkUnchanged(before, run.job);
  if (result.failure) {
    run.signal.throwIfAborted();
    throw ClaudorError.from(result.failure);
  }
  return { answer: result.answer ?? "", calls };
}

function startAnew(run: JobContext): void {
  run.update({ session_id: null });
  deliverAnew(run);
}

type Writer = Extract<TurnEvent, { type: "stopped_writing" }>;

interface Attempt {
  result: TurnResult;
  calls: FinishedCall[];
  writers: Writer[];
  /** Whether the session is known to hold the prompt. */
  heard: boolean;
  /** Whether what it used is left for the session's next report. */
  countsLater: boolean;
}

async function attemptTurn(
  run: JobContext,
  prompt: string,
  { schema, steerable, onLaunch }: TakeTurnOptions,
): Promise<Attempt> {
  run.signal.throwIfAborted();
  // A further prompt in the same job, such as a fix round, is not a further attempt.
  const job = run.update(({ attempts }) => ({
    phase: null,
    attempts: attempts || 1,
    runtime: { dirty: true },
  }));
  const { turn, briefing } = await prepareTurn(run);
  await using _steps = job.runtime.opened && job.workspace ? await saveStepsOfTurn(job) : null;
  const card = liveCard(run);
  const delivery = steerable ? startDelivery(run) : null;
  let responded = false;
  let lastWords = "";
  const writers: Writer[] = [];
  // Whoever steers may not have seen the question, and the reply to the steer takes the place of these words.
  const keepQuestion = (words: string): void => {
    const { question } = splitQuestion(words);
    if (question) card.onEvent({ type: "question", text: question });
  };
  const result = await runTurn(
    {
      ...turn,
      prompt: [prompt, prompt && briefing, delivery?.waiting?.text].filter(Boolean).join("\n\n"),
      promptId: delivery?.waiting?.id,
      schema,
    },
    {
      job: job.id,
      signal: run.signal,
      transcript: jobFile(job.id, "transcript"),
      cacheDir: cacheFolder(),
      inbox: delivery?.inbox,
      onSpawn(leader) {
        run.update({ runtime: { leader } });
        onLaunch?.();
      },
      onEvent(event) {
        responded ||= event.type === "message" || event.type === "tool_started";
        if (event.type === "message") lastWords = event.text;
        if (event.type === "received" && steerable) keepQuestion(lastWords);
        if (event.type === "stopped_writing") writers.push(event);
        card.onEvent(event);
        noteForbiddenRun(run, event, turn.forbidden ?? []);
        delivery?.onEvent(event);
      },
    },
  );
  if (steerable && (result.interrupted || !result.failure)) keepQuestion(result.answer ?? lastWords);
  const calls = await card.close();
  run.update((job) => ({
    answer: result.answer,
    runtime: {
      leader: null,
      ownUsage: addUsage(job.runtime.ownUsage, result.usage),
      agentResponded: result.failure ? job.runtime.agentResponded : "now",
    },
  }));
  const gotSteer = !!(await delivery?.settle(!result.failure));
  const worked = !!result.usage || responded || !result.failure;
  const countsLater =
    worked && !result.usage && result.interrupted && !!AGENTS[agentOf(job)].capabilities.sumsUsage;
  if (worked && !countsLater) recordUsage(run, result.usage);
  return { result, calls, writers, heard: responded || gotSteer || !result.failure, countsLater };
}

/** Readies the job's copy for its agent, and says how that runs there. */
export async function prepareTurn(
  run: JobContext,
): Promise<{ turn: Omit<Turn, "prompt">; briefing: string }> {
  const { job } = run;
  const stateDir = threadFile(job.thread, "agent");
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  const { keptOut, spared, gitHeads, briefing } = await withholdForTurn(run);

  const [variables, settings] = await Promise.all([
    agentVariables(job),
    loadSettings(existsSync(job.repo) ? job.repo : stateDir),
  ]);
  const forbidden = inheritedDenials(job);
  const turn = {
    forbidden,
    agent: agentOf(job),
    cli: job.spec.cli,
    model: job.model,
    effort: job.effort,
    access: job.access,
    session: job.session_id,
    ...whereaboutsOf(job),
    keptOut,
    spared,
    gitHeads,
    stateDir,
    variables,
    backgroundWaitMs: settings.get("backgroundWait"),
  };
  return { turn, briefing: [briefing, denialsBriefing(forbidden)].filter(Boolean).join("\n\n") };
}
