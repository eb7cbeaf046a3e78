import { indent } from "../render/table.ts";

const WIDTH = 80;

/** Breaks long lines between words, keeping each line's indent. */
export function wrap(text: string, width = WIDTH): string {
  return text.replace(/^( *)(.+)$/gm, (_, margin: string, words: string) =>
    indent(Bun.wrapAnsi(words, width - margin.length), margin),
  );
}

/** Labels on the left and wrapped values on the right. Rows without a value are left out. */
export function labelled(rows: Record<string, string | false | null | undefined>): string {
  const shown = Object.entries(rows).filter((row): row is [string, string] => !!row[1]);
  const margin = Math.max(...shown.map(([label]) => label.length)) + 2;
  return shown
    .map(([label, value]) => label + wrap(indent(value, " ".repeat(margin))).slice(label.length))
    .join("\n");
}
