// What is kept of a proof's output: the lines of a failure that matter, and a live copy in the job's log.

import { printable } from "../../text/printable.ts";
import { splitLines } from "../../text/split-lines.ts";

const TROUBLE =
  /\b(FAIL(ED|URE)?|ERROR|[Ee]rror(\[\w+\])?:|error TS\d+|\w+(Error|Exception)\b|panic(ked)?\b|Assertion|not ok\b|Traceback|undefined reference)|^E {2,}|\(fail\)|\*\*\*Failed|[✗✖×●] |^\s*\d+\) \S/;
const FINE =
  /^\s*(ok\b|[✓✔√]|\(pass\)|PASS\b|=== RUN|--- PASS)|(\.\.\. ok|:PASS|\bPassed +[\d.]+ sec|PASSED\b.*)$/;
const [MOST_PICKED, CONTEXT, TAIL, WIDTH] = [24, 3, 10, 300];
const LONGEST_LINE_BYTES = 64 * 1024;
const MOST_LOGGED_BYTES = 256 * 1024;

export interface OutputReader {
  push(chunk: Uint8Array): void;
  /** The first lines that report trouble, each with a few after it, and the last ones. */
  excerpt(): string;
}

export function readOutput(hide: (text: string) => string, log?: (text: string) => void): OutputReader {
  const picked: [number, string][] = [];
  const tail: [number, string][] = [];
  let [count, following, logged] = [0, 0, 0];
  let pending: string[] = [];
  const take = (whole: string): void => {
    // A progress bar redraws its line.
    const line = printable(whole.trimEnd().split("\r").at(-1) ?? "");
    if (line === "") return;
    if (picked.length < MOST_PICKED) {
      if (TROUBLE.test(line) && !FINE.test(line)) following = CONTEXT + 1;
      if (FINE.test(line)) following = 0;
      if (following-- > 0) picked.push([count, line]);
    }
    if (tail.push([count++, line]) > TAIL + MOST_PICKED) tail.shift();
    if (!log || logged > MOST_LOGGED_BYTES) return;
    logged += line.length + 1;
    pending.push(logged > MOST_LOGGED_BYTES ? "… (the rest is only in the job's proof.log)" : line);
  };
  const lines = splitLines((block) => block.split("\n").forEach(take), { limit: LONGEST_LINE_BYTES });
  const flush = (): void => {
    if (pending.length > 0) log?.(hide(pending.join("\n")));
    pending = [];
  };
  return {
    push(chunk) {
      lines.push(chunk);
      flush();
    },
    excerpt() {
      lines.end();
      flush();
      const shown = [...new Map([...picked, ...tail.slice(-TAIL - (picked.length > 0 ? 0 : TAIL))])].sort(
        ([a], [b]) => a - b,
      );
      return shown
        .map(
          ([at, line], row) =>
            (at > (shown[row - 1]?.[0] ?? -1) + 1 ? "…\n" : "") + hide(line).slice(0, WIDTH),
        )
        .join("\n");
    },
  };
}
