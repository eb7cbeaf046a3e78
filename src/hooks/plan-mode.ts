import { writeFileSync } from "node:fs";
import { loadSettings } from "../config/settings.ts";
import { toFailure } from "../errors.ts";
import { noteFault } from "../setup/hook-health.ts";
import { readIfPresent } from "../store/files.ts";
import type { HookEvent } from "./event.ts";
import { type Payload, textOf } from "./payload.ts";

const EARLIER_WARNING = /^> claudor: .*\n*/m;

/**
 * Claude Code is about to show its plan to the user. The answer sends the plan back or adds a note, and is never
 * "allow", which would accept the plan in the user's place.
 */
export async function answerPlan({ name, payload, roots, session }: HookEvent): Promise<object | null> {
  const [cwd] = roots;
  if (!cwd) return null;
  const input = (payload.tool_input ?? {}) as Payload;
  const wording = () => import("../render/plan-mode.ts");
  const letThrough = (note: string, { warn }: { warn: boolean }): object => {
    headPlanFile(input, warn ? `> ${note}\n\n` : "");
    return { systemMessage: note };
  };
  try {
    const settings = await loadSettings(cwd);
    if (!settings.get("planReview")) return null;
    const plan = textOf(input.plan)?.replace(EARLIER_WARNING, "");
    if (!plan?.trim()) return { systemMessage: "claudor: Claude Code wrote no plan, so none was reviewed." };

    const stopped = new AbortController();
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => stopped.abort());
    const { reviewBeforeDialog } = await import("../features/plan-mode/review-before-dialog.ts");
    const request = { plan, cwd, settings, session: session.session, signal: stopped.signal };
    const outcome = await reviewBeforeDialog(request).catch((error) => {
      if (!stopped.signal.aborted) throw error;
    });
    if (!outcome) return null;
    const { planNote, sentBackText } = await wording();
    if (outcome.ending !== "revise")
      return letThrough(planNote(outcome), { warn: outcome.review.verdict !== "APPROVED" });
    const denial = { permissionDecision: "deny", permissionDecisionReason: sentBackText(outcome) };
    return { hookSpecificOutput: { hookEventName: name, ...denial } };
  } catch (error) {
    return letThrough((await wording()).unreviewedNote(toFailure(error)), { warn: true });
  }
}

/** The dialog fills the screen with the plan's file, and hides a hook's message until the user has decided. */
function headPlanFile({ plan, planFilePath }: Payload, warning: string): void {
  const file = textOf(planFilePath);
  try {
    const text = file && readIfPresent(file);
    if (!file || !text || text !== plan) return;
    const headed = warning + text.replace(EARLIER_WARNING, "");
    if (headed !== text) writeFileSync(file, headed);
  } catch (error) {
    noteFault("hook", error);
  }
}
