import { ensureWatcher, hasWork, noteEdit } from "../pair/continuous/edits.ts";
import {
  type Continuous,
  continuousAt,
  pauseNotice,
  pauseOf,
  pressing,
  undelivered,
} from "../pair/continuous/state.ts";
import type { HookEvent, Reply } from "./event.ts";

const deliver = () => import("../pair/continuous/deliver.ts");

/** Notes an edit, brings findings and notices, and at a stop asks the gate. */
export async function followPairing(event: HookEvent): Promise<Reply | undefined> {
  const { root, state } = pairingOf(event) ?? {};
  if (!root || !state) return;
  const { moment, session, payload } = event;
  const pause = pauseOf(state);
  if (!pause && payload.tool_name) noteEdit(state);
  ensureWatcher(root, state);
  if (!event.heard) return;

  // At a stop, any reply keeps the turn going, which a pause or a failure must never do.
  if (moment === "stop" && pause) return;
  const block =
    moment === "stop" && state.gate && (hasWork(state) || pressing(state).length + state.gated.length > 0)
      ? await (await import("../pair/continuous/gate.ts")).holdStop(root, state, {
          session: session.session,
          continued: payload.stop_hook_active === true,
        })
      : undefined;
  const findings = undelivered(state).length > 0 && (await (await deliver()).takeFindings(root, state));
  const notices = moment !== "stop" && state.notices.length > 0 ? (await deliver()).takeNotices(state) : [];
  if (moment === "start" && pause) notices.push(pauseNotice(pause));
  const news = [...new Set(notices)].map((notice) => `claudor pair: ${notice}`);
  return { block, context: [findings, ...news].filter(Boolean).join("\n\n") };
}

/** Wakes an idle session when the review of its last edits finds something. */
export async function awaitPairing(event: HookEvent, signal: AbortSignal): Promise<string | undefined> {
  // During a turn the next hook brings them, checked against the files as they are then.
  const idle = event.moment === "stop" && event.heard && event.session.attended;
  const { root, state } = (idle && pairingOf(event)) || {};
  if (!root || !state || pauseOf(state) || !(hasWork(state) || undelivered(state).length > 0)) return;
  return (await deliver()).awaitFindings(root, state, { host: event.session.process, signal });
}

/** Cursor runs Claude Code's hooks too, and has no continuous pairing. */
function pairingOf({ session, roots }: HookEvent): { root: string; state: Continuous } | undefined {
  if (session.host !== "claude") return;
  // The session's shell may have gone into a submodule, or out of the project.
  for (const root of new Set([...roots, process.env.CLAUDE_PROJECT_DIR])) {
    const state = root && continuousAt(root);
    if (state) return { root, state };
  }
}
