import { noteLimit, noteTold, rescueOf, settleRescue } from "../features/handoff/state.ts";
import type { HookEvent, Reply } from "./event.ts";
import { textOf } from "./payload.ts";

/** Notes a usage limit, and tells a session that goes on after a handoff where that job stands. */
export async function followHandoff(event: HookEvent): Promise<Reply | undefined> {
  const { moment, session, heard } = event;
  if (moment === "limit") return offerHandoff(event);
  const rescue = heard && rescueOf(session);
  if (!rescue) return;
  const { latestInThread, storedJob } = await import("../jobs/records.ts");
  const known = storedJob(rescue.job ?? rescue.heardOf ?? "");
  const latest = known && latestInThread(known);
  const isResumed = !!latest && latest.id !== rescue.heardOf;
  if (!rescue.atLimit && latest && !isResumed && !rescue.job) return;
  // A prompt may only meet the limit again, so the next one is told too. After a tool call or a stop it has passed.
  const hasAnswered = moment === "tool" || moment === "stop";
  if (hasAnswered || !rescue.atLimit) settleRescue(session, latest?.id);
  if (!known || (rescue.job ? hasAnswered && rescue.told : !isResumed)) return;
  if (rescue.atLimit && !hasAnswered) noteTold(session);
  const { standingOfHandoff } = await import("../features/handoff/standing.ts");
  const { handedOffText } = await import("../render/handoff/for-host.ts");
  return { context: handedOffText(await standingOfHandoff(known)) };
}

/** The rest needs settings and may start a job, which the host must not wait for. */
async function offerHandoff({ session, payload }: HookEvent): Promise<undefined> {
  const { attended, transcript, roots: [root] = [] } = session;
  if (!attended || payload.agent_id || !root || !transcript || !noteLimit(session)) return;
  const message = textOf(payload.last_assistant_message)?.slice(0, 1000) ?? "";
  (await import("../jobs/run/launch.ts")).launchAndLeave(["at-limit", "--", root, transcript, message]);
}
