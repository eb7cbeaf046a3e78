import { detectHost } from "../../config/host.ts";
import { identify, isRunning } from "../../process/identity.ts";
import * as s from "../../schema.ts";
import { jsonAt } from "../../store/damage.ts";
import { execute } from "../../store/database.ts";
import { documents } from "../../store/documents.ts";
import type { Job } from "../job.ts";
import { Origin } from "./origin.ts";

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

// What hooks have told us about the hosts' sessions.

export const Session = s.object({
  ...Origin.fields,
  host: s.oneOf("claude", "cursor"),
  session: s.string,
  model: s.nullable(s.string),
  /** False when no person is there, as under `claude -p`. */
  attended: s.boolean,
  ended: s.boolean,
  /** The file in which the host keeps the conversation. */
  transcript: s.optional(s.string),
  /** The checkouts that the conversation is about. */
  roots: s.optional(s.strings),
  /** When a hook last ran, to within a few minutes. */
  seen: s.number,
});
export type Session = s.Infer<typeof Session>;

export type Sighting = Omit<Session, "process" | "seen"> & { pid: number | null };

/** Hooks run all the time, so they write only when something changed or the record is this old. */
export const REFRESH_MS = 300_000;
const DAY_MS = 86_400_000;

const sessions = documents("session", Session, "That session's next hook writes it again.");
export const keyOf = ({ host, session }: Pick<Origin, "host" | "session">): string => `${host} ${session}`;

export function noteSession({ pid, ...sighting }: Sighting): Session {
  const known = sessions.get(keyOf(sighting));
  // Not every event tells these.
  const lasting = {
    model: sighting.model ?? known?.model ?? null,
    transcript: sighting.transcript ?? known?.transcript,
    roots: sighting.roots ?? known?.roots,
  };
  const same = known && Bun.deepEquals({ ...known, ...sighting, ...lasting }, known);
  if (same && (known.process?.pid ?? null) === pid && Date.now() - known.seen < REFRESH_MS) return known;
  if (!known) forgetSessions(sighting.host, Date.now() - 30 * DAY_MS);
  const session = {
    ...known,
    ...sighting,
    ...lasting,
    process: pid ? identify(pid) : null,
    seen: Date.now(),
  };
  sessions.set(keyOf(session), session);
  return session;
}

export const allSessions = sessions.all;

export function forgetSessions(host: Session["host"], before = Date.now()): void {
  execute(
    `DELETE FROM documents WHERE kind = 'session' AND key LIKE ? AND ${jsonAt("value", "seen")} <= ?`,
    `${host} %`,
    before,
  );
}

/** Whether nobody is left to hear of a job from this origin, which was last heard of at `since`. */
export function isGone(origin: Origin, since: number): boolean {
  if (origin.host === "shell") return true;
  const known = sessions.get(keyOf(origin));
  // A cleared session lives on in its process, and a resumed one in a new process.
  if (origin.host === "claude" && (origin.process || known?.process))
    return ![origin.process, known?.process].some((each) => each && isRunning(each));
  if (known?.ended || (origin.process && !isRunning(origin.process))) return true;
  // Cursor names no process, and says nothing when it is killed.
  return Date.now() - Math.max(since, known?.seen ?? 0) > DAY_MS;
}

/** Cursor does not tell its MCP servers which conversation calls, so that may be any recent one. */
function sessionsBehind(origin: Origin): Session[] {
  if (origin.host === "shell") return [];
  if (origin.session) return [sessions.get(keyOf(origin)) ?? []].flat();
  return sessions
    .all()
    .filter(({ host, ended, seen }) => host === origin.host && !ended && Date.now() - seen < DAY_MS / 24);
}

/** The model that the host itself runs, or null when that is not certain. */
export function hostModel(origin: Origin): string | null {
  const [model = null, ...others] = new Set(sessionsBehind(origin).map(({ model }) => model));
  return others.length === 0 ? model : null;
}

/** True only on evidence: claudor's hooks have run in the session that started it. */
export function willBeAnnounced({ spec }: Job): boolean {
  return !spec.quiet && sessionsBehind(spec.origin).some(({ attended }) => attended);
}

export function hooksHaveRun(host: Session["host"]): boolean {
  return sessions.all().some((session) => session.host === host);
}
