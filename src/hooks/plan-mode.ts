import { loadSettings } from "../config/settings.ts";
import { toFailure } from "../errors.ts";
import type { HookEvent } from "./event.ts";
import { type Payload, textOf } from "./payload.ts";

/**
 * Claude Code is about to show its plan to the user. The answer sends the plan back or adds a note, and is never
 * "allow", which would accept the plan in the user's place.
 */
export async function answerPlan({ name, payload, roots, session }: HookEvent): Promise<object | null> {
  const [cwd] = roots;
  if (!cwd) return null;
  const wording = () => import("../render/plan-mode.ts");
  try {
    const settings = await loadSettings(cwd);
    if (!settings.get("planReview")) return null;
    const plan = textOf((payload.tool_input as Payload | undefined)?.plan);
    if (!plan?.trim()) return { systemMessage: "claudor: Claude Code wrote no plan, so none was reviewed." };

    const stopped = new AbortController();
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => stopped.abort());
    const { reviewBeforeDialog } = await import("../features/plan-mode/review-before-dialog.ts");
    const request = { plan, cwd, settings, session: session.session, signal: stopped.signal };
    const outcome = await reviewBeforeDialog(request);
    const { planNote, sentBackText } = await wording();
    if (outcome.ending !== "revise") return { systemMessage: planNote(outcome) };
    const denial = { permissionDecision: "deny", permissionDecisionReason: sentBackText(outcome) };
    return { hookSpecificOutput: { hookEventName: name, ...denial } };
  } catch (error) {
    return { systemMessage: (await wording()).unreviewedNote(toFailure(error)) };
  }
}
