import type { Handoff, Route } from "../features/route/route.ts";
import { lines } from "../text/layout.ts";
import { describeChoice } from "../verify/review/independence.ts";
import { word } from "./advice.ts";

export function recommendationText(route: Route): string {
  const { alternative, unavailable } = route;
  return lines(
    route.action === "stay" ? "Stay where you are." : `${route.action}: ${describeChoice(route)}`,
    word(route.reason),
    route.action !== "stay" && handoffText("Run", route),
    alternative && `${handoffText("Or", alternative)}\n  ${alternative.reason}`,
    unavailable.length > 0 && `Left out: ${unavailable.join("; ")}.`,
  );
}

/** A brief of several lines is not echoed back. */
function handoffText(label: string, { command }: Handoff): string {
  return "text" in command && command.text?.includes("\n")
    ? `${label}, with the brief on stdin: ${word({ ...command, text: "-" })}`
    : `${label}: ${word(command)}`;
}
