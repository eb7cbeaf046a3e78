// Both hosts' payloads and replies, in one vocabulary.
import { findRoot } from "../git/find-root.ts";
import { noteSession, type Session } from "../jobs/notify/sessions.ts";
import { hasPairMarker } from "../store/paths.ts";
import { foldersOf, type Payload, textOf } from "./payload.ts";

export type Moment = "start" | "prompt" | "tool" | "plan" | "stop" | "limit" | "end" | "other";

export interface HookEvent {
  /** The host's own name for it. */
  name: string;
  moment: Moment;
  session: Session;
  /** The checkouts that the session works in, the current one first. */
  roots: string[];
  /** Whether a reply reaches the session's own model. When it does not, nothing may be marked as delivered. */
  heard: boolean;
  payload: Payload;
}

export interface Reply {
  /** For the model to read. At a stop, it starts another turn. */
  context?: string;
  /** Why the turn may not end yet. Only at a stop. */
  block?: string;
}

export type Responder = (event: HookEvent) => Reply | undefined | Promise<Reply | undefined>;

const MOMENTS: Record<string, Moment> = {
  sessionstart: "start",
  userpromptsubmit: "prompt",
  beforesubmitprompt: "prompt",
  posttooluse: "tool",
  stop: "stop",
  sessionend: "end",
};

/** The errors of a turn that a quota or a plan has stopped. */
const LIMITS = ["rate_limit", "billing_error"];

/** Cursor drops a follow-up after this many in a row. */
const CURSOR_LOOP_LIMIT = 5;

/** Also records the session, which is how `delegate` knows that a notice can reach it. */
export function readEvent(payload: Payload): HookEvent {
  // Cursor also runs Claude's hooks, with Claude's variables, so only the payload tells them apart.
  const host = "cursor_version" in payload || "conversation_id" in payload ? "cursor" : "claude";
  const name = textOf(payload.hook_event_name);
  const id = textOf(payload.conversation_id) ?? textOf(payload.session_id);
  if (!name || !id) throw new SyntaxError("The payload names no event or no session.");
  const leavesPlanMode = host === "claude" && name === "PreToolUse" && payload.tool_name === "ExitPlanMode";
  const hitLimit = name === "StopFailure" && LIMITS.includes(String(payload.error));
  const moment = leavesPlanMode ? "plan" : hitLimit ? "limit" : (MOMENTS[name.toLowerCase()] ?? "other");
  const roots = [...new Set(foldersOf(payload).map((folder) => findRoot(folder).root))];
  const { CLAUDE_PID, CLAUDE_CODE_SESSION_ATTENDED, CLAUDE_CODE_ENTRYPOINT } = process.env;
  const headless = CLAUDE_CODE_SESSION_ATTENDED === "0" || CLAUDE_CODE_ENTRYPOINT === "sdk-cli";
  const session = noteSession({
    host,
    session: id,
    pid: (host === "claude" && Number(CLAUDE_PID)) || null,
    model: textOf(payload.model),
    attended: host === "cursor" || !headless,
    ended: moment === "end",
    ...(!payload.agent_id && conversationIn(payload, roots)),
  });
  return { name, moment, session, roots, heard: isHeard(host, moment, payload), payload };
}

/** A conversation stays with the project that it began in, wherever its shell goes, and any checkout inside that. */
function conversationIn(payload: Payload, roots: string[]): Pick<Session, "transcript" | "roots"> {
  const { CLAUDE_PROJECT_DIR, CURSOR_TRANSCRIPT_PATH } = process.env;
  const transcript = textOf(payload.transcript_path ?? (payload.conversation_id && CURSOR_TRANSCRIPT_PATH));
  // Cursor gives a subagent a conversation of its own, in which the user has said nothing.
  if (!transcript || transcript.split("/").at(-2) === "subagents") return {};
  const homes = foldersOf({ workspace_roots: payload.workspace_roots ?? CLAUDE_PROJECT_DIR }).map((folder) =>
    roots.includes(folder) ? folder : findRoot(folder).root,
  );
  const isInside = (root: string): boolean => homes.some((home) => root.startsWith(`${home}/`));
  return {
    transcript,
    roots: homes.length > 0 ? [...new Set([...roots.filter(isInside), ...homes])] : roots,
  };
}

/** Where the session may be paired. Cursor runs Claude Code's hooks too, and has no continuous pairing. */
export function markedRoots({ session, roots }: HookEvent): string[] {
  if (session.host !== "claude") return [];
  // The session's shell may have gone into a submodule, or out of the project.
  return [...roots, process.env.CLAUDE_PROJECT_DIR ?? ""].filter((root) => root && hasPairMarker(root));
}

function isHeard(host: Session["host"], moment: Moment, payload: Payload): boolean {
  if (moment === "end" || moment === "limit" || moment === "other" || payload.agent_id) return false;
  if (host === "claude") return true;
  if (moment !== "stop") return moment !== "prompt";
  const { status = "completed", loop_count = 0 } = payload;
  return status === "completed" && Number(loop_count) < CURSOR_LOOP_LIMIT;
}

/** The JSON that the host expects, or null when there is nothing to say. */
export function encodeReplies({ name, moment, session }: HookEvent, replies: Reply[]): object | null {
  const text = replies
    .flatMap(({ block, context }) => [block, context])
    .filter(Boolean)
    .join("\n\n");
  if (!text) return null;
  if (session.host === "cursor")
    return { [moment === "stop" ? "followup_message" : "additional_context"]: text };
  if (moment === "stop" && replies.some(({ block }) => block)) return { decision: "block", reason: text };
  return { hookSpecificOutput: { hookEventName: name, additionalContext: text } };
}
