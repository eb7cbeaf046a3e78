// Which conversation is handed over.
import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { advice } from "../../advice.ts";
import { ClaudorError, usageError } from "../../errors.ts";
import { findRoot, type Location } from "../../git/find-root.ts";
import { startedBy } from "../../jobs/notify/notices.ts";
import type { Origin } from "../../jobs/notify/origin.ts";
import { allSessions, type Session } from "../../jobs/notify/sessions.ts";
import { inHome } from "../../store/files.ts";
import { oneLine, printable } from "../../text/printable.ts";
import { hideSecrets } from "../../verify/sending/hide-values.ts";
import { type Digest, digest } from "../delegate/digest.ts";
import { isAtLimit } from "./state.ts";
import { type HostStep, readTranscript } from "./transcript.ts";

export interface Conversation {
  transcript: string;
  host: HostStep["host"];
  model: string | null;
  digest: Digest;
  /** The start of the user's last message that says something by itself. */
  request: string;
  writtenAt: number;
  /** Unknown where no hook has run. */
  session?: Session;
}

/** The caller's own, else one that a limit has stopped, else the one written to last. All are of this checkout. */
export function latestConversation(location: Location, caller: Origin, secrets: string[]): Conversation {
  for (const transcript of knownTranscripts(location, caller)) {
    const conversation = lookInto(transcript, secrets);
    if (conversation) return conversation;
  }
  throw new ClaudorError("no_conversation", "No conversation of Claude Code or Cursor is known here.", {
    fix: advice`Name its file with --transcript. After \`${{ op: "setup" }}\`, hooks record it for you.`,
  });
}

export function knownTranscripts(location: Location, caller: Origin): string[] {
  const rank = (session: Session): number[] => [
    Number(startedBy(session, caller)),
    // Cursor does not tell its MCP servers which conversation calls.
    Number(session.host === caller.host),
    Number(isAtLimit(session)),
    Number(session.attended),
    writtenAt(session.transcript),
  ];
  const sessions = allSessions()
    .filter(({ roots, transcript }) => roots?.includes(location.root) && writtenAt(transcript) > 0)
    .map((session) => ({ session, rank: rank(session) }))
    .sort((a, b) => b.rank.map((score, at) => score - (a.rank[at] ?? 0)).find(Boolean) ?? 0);
  const recorded = sessions.map(({ session }) => session.transcript as string);
  return [...usualPlaces(location, caller).filter(writtenAt), ...recorded];
}

export function namedConversation(path: string, cwd: string, secrets: string[]): Conversation {
  const transcript = resolve(cwd, path);
  const problem = writtenAt(transcript) ? null : existsSync(transcript) ? "is not a file" : "does not exist";
  const conversation = problem ? null : lookInto(transcript, secrets);
  if (conversation) return conversation;
  throw usageError(
    `The transcript ${path} ${problem ?? "holds no message from a user"}.`,
    "Name a .jsonl file under ~/.claude/projects or ~/.cursor/projects.",
  );
}

/** Where the caller's host keeps its transcript if it was started in this checkout, for a skill that has no hooks. */
function usualPlaces({ cwd, root }: Location, { host, session }: Origin): string[] {
  if (!session) return [];
  const slug = cwd.replace(/[^a-z\d]/gi, "-");
  const path =
    host === "claude"
      ? join(process.env.CLAUDE_CONFIG_DIR || inHome(".claude"), "projects", slug)
      : join(inHome(".cursor"), "projects", slug.slice(1), "agent-transcripts", session);
  const above = cwd === root ? [] : usualPlaces(findRoot(dirname(cwd)), { host, session, process: null });
  return [join(path, `${session}.jsonl`), ...above];
}

/** Zero for what is not a file. */
function writtenAt(path: string | undefined): number {
  const stats = path && existsSync(path) ? statSync(path) : undefined;
  return stats?.isFile() ? stats.mtimeMs : 0;
}

/** Null if the user has said nothing in it. */
function lookInto(transcript: string, secrets: string[]): Conversation | null {
  let asked: HostStep | undefined;
  let isTelling = false;
  let model = "";
  function* steps(): Generator<HostStep> {
    for (const step of readTranscript(transcript)) {
      model ||= step.model;
      if (!isTelling && (step.kind === "user" || step.kind === "summary")) {
        isTelling = step.kind === "user" && saysSomething(step.text);
        if (isTelling || !asked) asked = step;
      }
      yield step;
    }
  }
  const told = digest(steps(), secrets);
  if (!asked) return null;
  const session = allSessions().find((each) => each.transcript === transcript);
  return {
    transcript,
    host: asked.host,
    model: session?.model ?? (model || null),
    digest: told,
    request: oneLine(hideSecrets(printable(asked.text), secrets), 200),
    writtenAt: writtenAt(transcript),
    session,
  };
}

/** More than "yes, go on", and not the wish for this very handoff. */
function saysSomething(text: string): boolean {
  return text.length > 15 && !(text.length < 100 && /\bhand( \w+){0,2} ?(off|over)\b/i.test(text));
}
