import { detectHost } from "../config/host.ts";
import { identify } from "../process/identity.ts";
import type { Origin } from "./job.ts";

export function currentOrigin(hostFlag?: string): Origin {
  const host = detectHost(hostFlag) ?? "shell";
  const { CLAUDE_CODE_SESSION_ID, CLAUDE_PID, CURSOR_CONVERSATION_ID } = process.env;
  const session =
    { claude: CLAUDE_CODE_SESSION_ID, cursor: CURSOR_CONVERSATION_ID, shell: null }[host] ?? null;
  return { host, session, process: host === "claude" && CLAUDE_PID ? identify(Number(CLAUDE_PID)) : null };
}
