import type { Failure } from "../errors.ts";
import { oneLine } from "../text/printable.ts";

/** One line: what went wrong, and what to do about it. */
export function failureText({ message, fix, resets_at }: Failure): string {
  const reset = resets_at && !message.includes(resets_at) ? ` It resets at ${resets_at}.` : "";
  // An agent's own words may lack their full stop.
  const sentence = message.trimEnd().replace(/(?<=\w)$/, ".");
  return `${oneLine(sentence + reset, 2000)} ${fix.endsWith("?") ? "" : "Fix: "}${oneLine(fix, 2000)}`;
}
