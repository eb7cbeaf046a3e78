// What continuous pairing does at each of a session's hooks. They run on every turn, so the rest is loaded late.

import type { Session } from "../../../jobs/notify/sessions.ts";
import type { Delivery } from "./deliver.ts";
import { ensureWatcher, hasWork, noteEdit } from "./edits.ts";
import type { Hold } from "./gate.ts";
import { type Continuous, pauseNotice, pauseOf, pressing, undelivered } from "./state.ts";

export interface Paired {
  root: string;
  state: Continuous;
}

export interface Answer {
  delivery?: Delivery;
  notices?: string[];
  hold?: Hold;
}

const deliver = () => import("./deliver.ts");

/** An edit during a pause is noted too, and waits for its end. */
export function keepReviewing({ root, state }: Paired, { edited }: { edited: boolean }): void {
  if (edited) noteEdit(state);
  ensureWatcher(root, state);
}

export async function noteEditedFile(
  { root, state }: Paired,
  { process }: Session,
  file: string,
): Promise<void> {
  if (process) (await import("./editors.ts")).noteEditor(root, state, file, process);
}

/** Findings and notices, and when a session starts, the pause. */
export async function answerDuringTurn(
  paired: Paired,
  session: Session,
  { starting }: { starting: boolean },
): Promise<Answer> {
  const { state } = paired;
  const delivery = await findingsOf(paired, session);
  const notices = state.notices.length > 0 ? (await deliver()).takeNotices(state) : [];
  const pause = starting && pauseOf(state);
  if (pause) notices.push(pauseNotice(pause));
  return { delivery, notices: [...new Set(notices)] };
}

/** At a stop, any answer keeps the turn going, which a pause or a failure must never do. */
export async function answerAtStop(
  paired: Paired,
  session: Session,
  { continued }: { continued: boolean },
): Promise<Answer> {
  const { root, state } = paired;
  if (pauseOf(state)) return {};
  const mayBlock = state.gate && (hasWork(state) || pressing(state).length + state.gated.length > 0);
  const hold = mayBlock
    ? await (await import("./gate.ts")).holdStop(root, state, { session: session.session, continued })
    : undefined;
  return { hold, delivery: session.attended || hold ? await findingsOf(paired, session) : undefined };
}

/** For a session that has gone idle: what the review of its last edits finds. */
export async function awaitReview(
  { root, state }: Paired,
  session: Session,
  signal: AbortSignal,
): Promise<Delivery | undefined> {
  if (pauseOf(state) || !(hasWork(state) || undelivered(state).length > 0)) return;
  return (await deliver()).awaitFindings(root, state, { host: session.process, signal });
}

async function findingsOf({ root, state }: Paired, { process }: Session): Promise<Delivery | undefined> {
  return undelivered(state).length > 0 ? (await deliver()).takeFindings(root, state, process) : undefined;
}
