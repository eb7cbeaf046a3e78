import type { Quota, ToolCall, ToolOutcome, TurnEvent } from "../../agents/types.ts";
import { oneLine, printable } from "../../text/printable.ts";
import { describeChange } from "../../workspace/changes.ts";
import { presentState } from "../change/capture.ts";
import { repoOf } from "../change/job-workspace.ts";
import { agentOf, type JobPatch, writes } from "../job.ts";
import { appendLog } from "../log.ts";
import { withQuestion } from "../question.ts";
import { noteQuota } from "../quota.ts";
import type { JobContext } from "./context.ts";

export interface FinishedCall extends ToolCall {
  outcome: ToolOutcome;
  from: number;
  to: number;
}

export interface LiveCard {
  onEvent(event: TurnEvent): void;
  /** Saves what is pending, and gives the turn's distinct calls. */
  close(): Promise<FinishedCall[]>;
}

const SAVE_EVERY_MS = 100;
const MAX_DENIED = 100;
const MAX_CALLS = 50_000;

/** Keeps the job's record current during a turn, so that `status` has only to read it. It idles with the agent. */
export function liveCard(run: JobContext): LiveCard {
  const { id } = run.job;
  let { tool_calls, activity, denied } = run.job;
  let agentResponded = run.job.runtime.agentResponded;
  const startedAt = new Map<string, number>();
  const calls = new Map<string, FinishedCall>();
  const save = throttled(SAVE_EVERY_MS, async () => {
    run.update({ tool_calls, activity, denied, runtime: { agentResponded } });
  });
  const refreshFiles = throttled(500, async () => {
    run.update(await presentFiles(run));
  });
  const note = (kind: string, text: string): void => {
    appendLog(id, kind, text);
    activity = [...activity.slice(-4), oneLine(kind === "message" ? text : `${kind} ${text}`)];
    save.request();
  };
  const named = (call: ToolCall): string => call.target.replace(`${run.job.workspace ?? run.job.repo}/`, "");

  function onEvent(event: TurnEvent): void {
    if (event.type === "session") {
      run.update((job) => ({
        session_id: event.session ?? job.session_id,
        observed_model: event.model ?? job.observed_model,
        cli_version: event.cliVersion ?? job.cli_version,
      }));
    } else if (event.type === "warning") run.warn(event.text);
    else if (event.type === "phase") run.phase(event.text && oneLine(event.text));
    else if (event.type === "quota") onQuota({ at: new Date().toISOString(), windows: event.windows });
    else if (event.type === "question") onQuestion(printable(event.text));
    else if (event.type === "progress") note("progress", event.text);
    else if (event.type === "message") {
      agentResponded = "now";
      note("message", event.text);
    } else if (event.type === "tool_started") {
      agentResponded = "now";
      tool_calls += 1;
      startedAt.set(event.call.id, Date.now());
      note(event.call.kind, named(event.call));
    } else if (event.type === "tool_finished") onFinished(event.call, event.outcome, event.byRule);
  }

  function onQuota(quota: Quota): void {
    noteQuota(agentOf(run.update({ quota })), quota);
  }

  function onQuestion(text: string): void {
    const { question } = run.job;
    if (question?.includes(text)) return;
    appendLog(id, "question", text);
    run.update({ question: withQuestion(question, text) });
  }

  function onFinished(call: ToolCall, outcome: ToolOutcome, byRule = false): void {
    const key = `${call.kind} ${outcome} ${call.target}`;
    const from = calls.get(key)?.from ?? startedAt.get(call.id) ?? 0;
    startedAt.delete(call.id);
    if (calls.size < MAX_CALLS || call.kind !== "read")
      calls.set(key, { ...call, outcome, from, to: Date.now() });
    if (outcome === "denied") {
      const what = oneLine(call.kind === "shell" ? call.target : `${call.kind} ${named(call)}`);
      if (!denied.includes(what) && denied.length < MAX_DENIED) {
        denied = [...denied, what];
        if (byRule)
          run.update(({ runtime }) => ({
            runtime: { deniedByRule: [...(runtime.deniedByRule ?? []), what] },
          }));
      }
      note("denied", what);
    } else if (writes(run.job) && call.kind !== "read" && call.kind !== "search") refreshFiles.request();
  }

  return {
    onEvent,
    async close() {
      await Promise.all([save.stop(), refreshFiles.stop()]);
      run.update({ tool_calls, activity, denied, runtime: { agentResponded } });
      return [...calls.values()];
    },
  };
}

async function presentFiles({ job }: JobContext): Promise<JobPatch> {
  if (!job.base) return {};
  const repo = await repoOf(job);
  const { files, lines } = await describeChange(repo, job.base, (await presentState(job, repo)).tree);
  return { files, lines };
}

/** Runs `task` a while after a request, never twice at once, and for at most a tenth of the time. */
function throttled(delayMs: number, task: () => Promise<void>): { request(): void; stop(): Promise<void> } {
  let timer: Timer | undefined;
  let running = Promise.resolve();
  let pause = delayMs;
  const fire = (): void => {
    running = running.then(async () => {
      timer = undefined;
      const started = performance.now();
      // The agent is changing the files under us. What counts is the capture after its turn.
      await task().catch(() => {});
      pause = Math.max(delayMs, (performance.now() - started) * 10);
    });
  };
  return {
    request: () => {
      timer ??= setTimeout(fire, pause);
    },
    stop: () => {
      clearTimeout(timer);
      return running;
    },
  };
}
