// An agent that takes work over may not run what the agents before it, or the host of a handoff, could not.
import { AGENT_NAMES } from "../agents/registry.ts";
import { deniedCommands, runsAny } from "../agents/restrictions/denied-commands.ts";
import type { TurnEvent } from "../agents/types.ts";
import { oneLine } from "../text/printable.ts";
import { type Job, writes } from "./job.ts";
import { threadOf } from "./records.ts";
import type { JobContext } from "./run/context.ts";
import { whereaboutsOf } from "./run/denied-files.ts";

const MOST_NOTED = 10;

export function inheritedDenials(job: Job): string[] {
  if (!writes(job)) return [];
  const agents = threadOf(job).flatMap(({ spec, taken_over_from, agent }) => [
    spec.handedOverBy?.host,
    ...taken_over_from.map((former) => former.agent),
    agent,
  ]);
  const others = AGENT_NAMES.filter((agent) => agent !== job.agent && agents.includes(agent));
  return deniedCommands(others, whereaboutsOf(job));
}

export function denialsBriefing(patterns: string[]): string {
  if (patterns.length === 0) return "";
  return `The user's settings forbid these commands in this task, where * is any text: ${patterns.map((pattern) => `\`${pattern}\``).join(", ")}. Do not run them, or get the same done in another way. Say what you had to leave.`;
}

/** Codex takes no such rules from us, and those of the others miss a command within another. */
export function noteForbiddenRun(run: JobContext, event: TurnEvent, patterns: string[]): void {
  if (event.type !== "tool_finished" || event.call.kind !== "shell" || event.outcome === "denied") return;
  if (!runsAny(event.call.target, patterns)) return;
  run.update(({ runtime: { forbiddenRuns = [] } }) => ({
    runtime: {
      forbiddenRuns: [...new Set([...forbiddenRuns, oneLine(event.call.target)])].slice(0, MOST_NOTED),
    },
  }));
}
