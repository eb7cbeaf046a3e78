import { usageError } from "../errors.ts";
import * as s from "../schema.ts";
import { parseChoice } from "../text/choice.ts";

export const Host = s.oneOf("claude", "cursor", "shell");
export type Host = s.Infer<typeof Host>;

/** Who is asking: every way in passes this to the functions that start work. */
export interface Caller {
  cwd: string;
  /** `--host`, when given. */
  host?: string;
}

/** Null when both hosts' markers are present, as they are when one runs inside the other. */
export function detectHost(flag?: string): Host | null {
  if (flag !== undefined) return parseChoice(flag, "--host", ["claude", "cursor", "shell"]);
  const { CLAUDECODE, CURSOR_AGENT } = process.env;
  if (CLAUDECODE && CURSOR_AGENT) return null;
  return CLAUDECODE ? "claude" : CURSOR_AGENT ? "cursor" : "shell";
}

export function requireHost(flag?: string): Host {
  const host = detectHost(flag);
  if (host) return host;
  throw usageError(
    "Both Claude Code and Cursor have marked this shell.",
    "Add --host claude or --host cursor.",
  );
}

/** Whether this is the shell of a host that confines its commands. */
export function inHostSandbox(): boolean {
  return !!(process.env.SANDBOX_RUNTIME || process.env.CURSOR_SANDBOX);
}

/** Whether an agent is also one of the two programs that claudor is installed into. */
export function isHost(name: string): name is "claude" | "cursor" {
  return name === "claude" || name === "cursor";
}

export function otherSide(host: Host): "claude" | "cursor" {
  return host === "cursor" ? "claude" : "cursor";
}
