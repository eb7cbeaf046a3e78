import { detectHost } from "../config/host.ts";
import { identify } from "../process/identity.ts";
import type { Origin } from "./job.ts";

let hostPid: number | undefined;

/** For a process that the host starts itself, and gives no variable with its process id. */
export function takeParentAsHost(): void {
  hostPid = process.ppid;
}

export function currentOrigin(hostFlag?: string): Origin {
  const host = detectHost(hostFlag) ?? "shell";
  if (host === "shell") return { host, session: null, process: null };
  const { CLAUDE_CODE_SESSION_ID, CLAUDE_PID, CURSOR_CONVERSATION_ID } = process.env;
  const pid = hostPid ?? (host === "claude" && Number(CLAUDE_PID));
  const session = host === "claude" ? CLAUDE_CODE_SESSION_ID : CURSOR_CONVERSATION_ID;
  return { host, session: session || null, process: pid ? identify(pid) : null };
}
