import { type Advice, CLI_WORDS, inCliWords, spell, type Wording } from "../advice.ts";
import { adviceOf, type Failure } from "../errors.ts";
import { oneLine } from "../text/printable.ts";

let wording = CLI_WORDS;

/** A process serves one way in. Actions are command lines until the MCP server asks for tool calls. */
export function useWording(chosen: Wording): void {
  wording = chosen;
}

export function word(said: Advice): string {
  return spell(said, wording);
}

/** One line: what went wrong, and what to do about it. */
export function failureText(failure: Failure): string {
  const { message, resets_at } = failure;
  const fix = word(adviceOf(failure));
  const reset = resets_at && !message.includes(resets_at) ? ` It resets at ${resets_at}.` : "";
  // An agent's own words may lack their full stop.
  const sentence = message.trimEnd().replace(/(?<=\w)$/, ".");
  return `${oneLine(sentence + reset, 2000)} ${fix.endsWith("?") ? "" : "Fix: "}${oneLine(fix, 2000)}`;
}

/** For `--json`, where all advice is a string. */
export function jsonText(data: unknown): string {
  return JSON.stringify(data, (key, value) => {
    if (key === "advice") return undefined;
    return typeof value?.op === "string" || Array.isArray(value?.parts) ? inCliWords(value) : value;
  });
}
