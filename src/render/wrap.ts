// The one way that text is fitted to a terminal. Without a width, as on a pipe, nothing is changed.

const FENCE = /^\s*(?:`{3,}|~{3,})/;
const INDENTED_CODE = /^(?: {4}|\t)/;
/** What must be copied whole: a code span, or a command up to the end of its line. A fix in words has a capital. */
const TO_PASTE =
  /`[^`]+`\S*|(?:Fix|Next|Run|Or|To use it|Proof(?: [^:]*)?): [^A-Z].*|(?<=: |, or )(?:claudor|git) .*/;
const WORD = new RegExp(` *([^ \`]*(?:${TO_PASTE.source})|[^ ]+)`, "g");
/** The indent with its bullet, or a table row up to its last column. */
const MARGIN = /^(?:[^:`]{0,30}[^ .:`] {2,}| *(?:[-+*] |\d+\. )?)/;

/** Breaks long lines between words, and keeps their margin. */
export function wrap(text: string, width: number | undefined): string {
  return width ? text.replace(/^.+$/gm, (line) => wrapLine(line, width)) : text;
}

/** For an agent's answer, whose code and tables stay as they are. */
export function wrapMarkdown(text: string, width: number | undefined): string {
  if (!width) return text;
  let fence: string | undefined;
  return text.replace(/^.+$/gm, (line) => {
    const mark = line.match(FENCE)?.[0].trim();
    const isCode = fence || mark || INDENTED_CODE.test(line) || line.startsWith("|");
    if (mark && (!fence || mark.startsWith(fence))) fence = fence ? undefined : mark;
    return isCode ? line : wrapLine(line, width);
  });
}

function wrapLine(line: string, width: number): string {
  if (Bun.stringWidth(line) <= width) return line;
  const start = line.match(MARGIN)?.[0] ?? "";
  const margin = " ".repeat(Math.min(Bun.stringWidth(start), width / 2));
  const rows = [start];
  let used = Bun.stringWidth(start);
  for (const [spaced, word = ""] of line.slice(start.length).matchAll(WORD)) {
    const needed = Bun.stringWidth(spaced);
    // An error's fix is easier to find at the start of a line.
    const overflows = (used + needed > width || word.startsWith("Fix:")) && rows.at(-1) !== start;
    rows.push(overflows ? margin + word : rows.pop() + spaced);
    used = overflows ? margin.length + Bun.stringWidth(word) : used + needed;
  }
  return rows.join("\n");
}
