import {
  type Answer,
  answerAtStop,
  answerDuringTurn,
  awaitReview,
  keepReviewing,
  noteEditedFile,
  type Paired,
} from "../features/pair/continuous/follow.ts";
import { consentAt } from "../features/pair/continuous/state.ts";
import { type HookEvent, markedRoots, type Reply } from "./event.ts";
import { type Payload, textOf } from "./payload.ts";

/** Notes an edit, brings findings and notices, and at a stop asks the gate. */
export async function followPairing(event: HookEvent): Promise<Reply | undefined> {
  const paired = pairingOf(event);
  if (!paired) return;
  const { moment, session, payload } = event;
  const file = payload.tool_name !== "Read" && textOf((payload.tool_input as Payload | undefined)?.file_path);
  if (file) await noteEditedFile(paired, session, file);
  keepReviewing(paired, { edited: !!payload.tool_name });
  if (!event.heard) return;
  if (moment === "stop")
    return inWords(await answerAtStop(paired, session, { continued: payload.stop_hook_active === true }));
  // A run that nobody watches, such as one that words a commit, must not use up another session's findings.
  if (session.attended || moment === "tool")
    return inWords(await answerDuringTurn(paired, session, { starting: moment === "start" }));
}

const wording = () => import("../render/pair/for-host.ts");

async function inWords(answer: Answer): Promise<Reply | undefined> {
  if (answer.delivery || answer.hold || answer.notices?.length) return (await wording()).answerText(answer);
}

/** Wakes an idle session. During a turn the next hook brings findings, checked against the files as they are then. */
export async function awaitPairing(event: HookEvent, signal: AbortSignal): Promise<string | undefined> {
  const paired = event.moment === "stop" && event.heard && event.session.attended && pairingOf(event);
  const delivery = paired && (await awaitReview(paired, event.session, signal));
  return delivery ? (await wording()).deliveryText(delivery) : undefined;
}

function pairingOf(event: HookEvent): Paired | undefined {
  for (const root of markedRoots(event)) {
    const state = consentAt(root);
    if (state) return { root, state };
  }
}
