// The sessions that a usage limit has stopped, or that have yet to hear of their handoff. Hooks read this.

import { Origin } from "../../jobs/notify/origin.ts";
import { isGone, keyOf, type Session } from "../../jobs/notify/sessions.ts";
import * as s from "../../schema.ts";
import { transaction } from "../../store/database.ts";
import { documents } from "../../store/documents.ts";

const Rescue = s.object({
  origin: Origin,
  roots: s.strings,
  at: s.number,
  /** From a limit until the session's model answers again. */
  atLimit: s.boolean,
  /** The job that has the conversation. */
  job: s.nullable(s.string),
  told: s.optional(s.boolean),
  /** The job of a handoff that the session has heard of. It hears again if that is resumed. */
  heardOf: s.optional(s.string),
});
export type Rescue = s.Infer<typeof Rescue>;

/** As long as Claude Code keeps a transcript. */
const KEPT_MS = 30 * 86_400_000;

const rescues = documents("handoff", Rescue, "That session will not be told of its handoff.");

export function rescueOf(session: Session): Rescue | undefined {
  return rescues.get(keyOf(session));
}

export function isAtLimit(session: Session): boolean {
  const rescue = rescueOf(session);
  return !!rescue?.atLimit && !isGone(rescue.origin, rescue.at);
}

/** True only the first time, however often the session tries again before the reset. */
export function noteLimit(session: Session): boolean {
  return transaction(() => {
    if (rescueOf(session)?.atLimit) return false;
    note(session, { atLimit: true });
    return true;
  });
}

export function noteHandoff(session: Session, job: string): void {
  note(session, { job, told: false });
}

export function noteTold(session: Session): void {
  note(session, { told: true });
}

export function settleRescue(session: Session, heardOf: string | undefined): void {
  if (heardOf) note(session, { atLimit: false, job: null, heardOf });
  else rescues.remove(keyOf(session));
}

function note({ host, session, process, roots = [] }: Session, news: Partial<Rescue>): void {
  for (const { origin, at, job, heardOf } of rescues.all())
    if (job || heardOf ? Date.now() - at > KEPT_MS : isGone(origin, at)) rescues.remove(keyOf(origin));
  const origin = { host, session, process };
  const seen = { origin, roots, at: Date.now() };
  rescues.change(keyOf(origin), (known) => ({ atLimit: false, job: null, ...known, ...seen, ...news }));
}

/** Another session would hand over its own conversation, so it is not asked. */
export function isHandoffOffered({ root, session }: { root: string; session: string | null }): boolean {
  const isOffered = ({ origin, roots, at, atLimit, job }: Rescue): boolean =>
    atLimit &&
    !job &&
    roots.includes(root) &&
    (session ?? origin.session) === origin.session &&
    !isGone(origin, at);
  return rescues.all().some(isOffered);
}
