import { readFileSync } from "node:fs";
import { type Failure, toFailure } from "../errors.ts";
import type { Reading, SessionPlace } from "./adapter.ts";
import { agentEnv } from "./credentials.ts";
import { blamesNoKey, failure, isRetryable, keyFailure, lostSession } from "./failures.ts";
import { checkOptions } from "./options.ts";
import { AGENTS } from "./registry.ts";
import { runCli } from "./run-cli.ts";
import { modelSwap } from "./swaps.ts";
import type { AgentName, Turn, TurnEvent, TurnOptions, TurnResult } from "./types.ts";

/** Gives one prompt to one agent. Whatever goes wrong comes back as the result's `failure`. */
export async function runTurn(turn: Turn, options: TurnOptions): Promise<TurnResult> {
  const wrongSession = new AbortController();
  const warned = new Set<string>();
  let over = false;

  function onEvent(event: TurnEvent): void {
    if (over) return;
    if (event.type === "warning") {
      if (warned.has(event.text)) return;
      warned.add(event.text);
    }
    // Some agents answer an unknown session by starting a new one, which knows nothing of the task.
    if (event.type === "session" && turn.session && event.session && event.session !== turn.session) {
      wrongSession.abort(failure(turn.agent, "session_lost", `it started ${event.session} instead.`));
      return;
    }
    options.onEvent(event);
    const swap = event.type === "session" && event.model && modelSwap(turn.model, event.model);
    if (swap) onEvent({ type: "warning", text: swap });
  }

  const signal = AbortSignal.any([options.signal, wrongSession.signal]);
  const { ending, answer, usage, interrupted } = await attempt(turn, { ...options, signal, onEvent });
  over = true;

  let fault: Failure | null = ending === "success" ? null : (ending ?? failure(turn.agent, "no_result", ""));
  if (fault?.code === "auth" && /Not logged in/i.test(fault.message)) {
    const hidden = AGENTS[turn.agent].program?.hiddenLogin?.();
    if (hidden) fault = { code: "auth", ...hidden };
  }
  if (wrongSession.signal.aborted) fault = wrongSession.signal.reason;
  if (options.signal.aborted) fault = failure(turn.agent, "aborted", "");
  const retryable = fault !== null && isRetryable(fault);
  return { failure: fault, retryable, interrupted: !!interrupted && !signal.aborted, answer, usage };
}

/** Those of these plain phrases that the agent has saved in its session. */
export async function sessionHolds(
  agent: AgentName,
  where: SessionPlace,
  phrases: string[],
): Promise<string[]> {
  try {
    const adapter = await AGENTS[agent].load();
    const files = (typeof adapter !== "function" && adapter.sessionFiles?.(where)) || [];
    const saved = files.map((file) => readFileSync(file));
    return phrases.filter((phrase) => saved.some((bytes) => bytes.includes(phrase)));
  } catch {
    // Saying a thing twice is better than never.
    return [];
  }
}

/** The vendor's variable that signed the turn in, since a key outranks a login. */
function ownKeyVariable({ agent, variables }: Turn, { message }: Failure): string | undefined {
  const { key, otherKeys = [] } = AGENTS[agent].variables;
  const env = agentEnv(agent, variables);
  return blamesNoKey(message) ? undefined : [...otherKeys, key].find((name) => env[name]);
}

async function attempt(turn: Turn, options: TurnOptions): Promise<Reading> {
  try {
    checkOptions(turn);
    // The id becomes an argument and part of a path.
    if (turn.session !== null && !/^\w[\w-]*$/.test(turn.session)) throw lostSession(turn);
    const loaded = await AGENTS[turn.agent].load();
    if (typeof loaded === "function") return await loaded(turn, options);
    const reading = await runCli(loaded, turn, options);
    const { ending } = reading;
    if (ending === "success" || ending?.code !== "auth") return reading;
    const variable = loaded.keyVariable?.(turn) ?? ownKeyVariable(turn, ending);
    return variable ? { ...reading, ending: keyFailure(ending, variable) } : reading;
  } catch (error) {
    return { ending: toFailure(error), answer: null, usage: null };
  }
}
