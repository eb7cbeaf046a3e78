// What an agent is told of a conversation that it had no part in.
import { oneLine, printable } from "../../text/printable.ts";
import { hideSecrets } from "../../verify/sending/hide-values.ts";

/** One thing said or done. Any `kind` but user, summary, plan and message is a tool call, which gets one line. */
export interface Step {
  kind: string;
  text: string;
}

export interface Digest {
  text: string;
  steps: number;
  /** False if earlier steps did not fit. */
  whole: boolean;
}

/** In characters. Each has its own, or a long run of tool calls would push out the request behind it. */
const ROOM = { user: 16_000, summary: 12_000, plan: 8_000, rest: 24_000 };
const LONGEST: Record<string, number> = { user: 10_000, summary: 11_000, plan: 7_000, message: 2_000 };
const TOOL_CALL = 200;
/** Secrets are looked for this far beyond a cut, so that the cut cannot leave half of one. */
const MARGIN = 20_000;
const GAP = "(earlier steps left out)";

export const DIGEST_CHARACTERS = Object.values(ROOM).reduce((sum, room) => sum + room);

/** Takes the steps newest first, and reads no more of them than can fit. */
export function digest(steps: Iterable<Step>, secrets: string[]): Digest {
  const room = { ...ROOM };
  const kept: string[] = [];
  let gaps = 0;
  for (const step of steps) {
    const part = Object.hasOwn(ROOM, step.kind) ? (step.kind as keyof typeof ROOM) : "rest";
    if (room[part] === 0) continue;
    const line = lineOf(step, secrets);
    const fits = line.length + GAP.length + 2 < room[part];
    kept.push(fits ? line : GAP);
    gaps += Number(!fits);
    // A summary or a plan replaces those before it.
    room[part] = fits && part !== "summary" && part !== "plan" ? room[part] - line.length - 1 : 0;
    if (room.user === 0 && room.rest === 0) break;
  }
  return { text: kept.reverse().join("\n"), steps: kept.length - gaps, whole: gaps === 0 };
}

function lineOf({ kind, text }: Step, secrets: string[]): string {
  const longest = Object.hasOwn(LONGEST, kind) ? LONGEST[kind] : undefined;
  const safe = hideSecrets(printable(withoutMiddle(text, (longest ?? TOOL_CALL) + 2 * MARGIN)), secrets);
  if (!longest) return oneLine(`${kind}: ${safe}`, TOOL_CALL);
  // Set in, so that no line of a text can pass for the user's.
  return `${kind}: ${withoutMiddle(safe.trim().replaceAll("\n", "\n  "), longest)}`;
}

/** A request often follows a long paste. */
function withoutMiddle(text: string, most: number): string {
  if (text.length <= most) return text;
  return `${text.slice(0, most / 2)} […] ${text.slice(-most / 2)}`.toWellFormed();
}
