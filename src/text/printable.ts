// Control characters other than tab and newline, and the marks that reorder text on screen.
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text from an agent or a file name, with nothing left that a terminal would act on. */
export function printable(text: string): string {
  return Bun.stripANSI(text).replace(UNSAFE, "");
}

/** Printable text on one line, cut to `width` terminal columns. */
export function oneLine(text: string, width = 200): string {
  const line = printable(text.trimStart().slice(0, width * 8))
    .replace(/\s+/g, " ")
    .trim();
  return cutTo(line, width);
}

/** Never wider than `width`, which a wide letter at the cut would make it. Colours stay. */
export function cutTo(line: string, width: number): string {
  if (Bun.stringWidth(line) <= width) return line;
  const cut = Bun.sliceAnsi(line, 0, width, "…");
  return Bun.stringWidth(cut) > width ? Bun.sliceAnsi(line, 0, width - 1, "…") : cut;
}

/** Quoted if it holds anything that would break a line or act on a terminal. */
export function showPath(path: string): string {
  return printable(/\p{Cc}/u.test(path) ? JSON.stringify(path) : path);
}

/** A line of code for review. What `printable` would drop is shown instead, since it is part of the change. */
export function spelledOut(line: string): string {
  return line
    .replace(/\r$/, "")
    .replaceAll("\t", "    ")
    .replace(UNSAFE, (mark) => `<U+${mark.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`);
}
