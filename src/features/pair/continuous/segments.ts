import { plural } from "../../../text/count.ts";
import { continuousAt, pauseOf, pressing } from "./state.ts";

/** The statusline's parts, such as `⚑ 2 findings (1 high)`. */
export function pairingSegments({ root }: { root: string }): string[] {
  const state = continuousAt(root);
  if (!state) return [];
  const open = pressing(state);
  const high = open.filter(({ severity }) => severity === "high").length;
  const trouble = pauseOf(state) ? "pair paused" : state.failures > 0 ? "✗ pair review failed" : "";
  const findings = `⚑ ${plural(open.length, "finding")}${high > 0 ? ` (${high} high)` : ""}`;
  return [open.length > 0 ? findings : "", trouble].filter(Boolean);
}
