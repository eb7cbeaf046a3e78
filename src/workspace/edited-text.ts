// Whether new text is an edit of the lines that it replaces, or has nothing to do with them.
import { nearest } from "../text/nearest.ts";

const PLACEHOLDER = /\b(todo|fixme|xxx|tbd|stub|placeholder)\b|(not ?|un)implemented|^pass$/i;
const MOST_PLACEHOLDERS = 3;
/** Lines are compared in pairs, so only this many of the old ones are. */
const SAMPLE = 20;

/** One checksum counts as the same word as another. */
export function termsOf(text: string): string[] {
  const words = text.toLowerCase().replace(/[\w+/=]{40,}/g, "checksum");
  return [...new Set(words.match(/[\p{L}\p{N}]+/gu))];
}

/** Those that hold words, other than a note or two of what is to be filled in. */
export function substantial(lines: string[]): string[] {
  const worded = lines.map((line) => line.trim()).filter((line) => termsOf(line).length > 0);
  const rest = worded.filter((line) => !PLACEHOLDER.test(line));
  return worded.length - rest.length > MOST_PLACEHOLDERS ? worded : rest;
}

/** Words that the `surrounding` text has anyway, such as a language's keywords, count only within a line that is alike. */
export function isEditOf(old: string[], now: string[], surrounding: string): boolean {
  const [usual, present] = [new Set(termsOf(surrounding)), new Set(termsOf(now.join("\n")))];
  const own = termsOf(old.join("\n")).filter((term) => !usual.has(term));
  if (own.length > 0 && own.filter((term) => present.has(term)).length * 4 >= own.length) return true;

  const termsNow = now.map((line) => new Set(termsOf(line)));
  const start = (line: string): string => line.trim().slice(0, 64);
  const starts = now.slice(0, SAMPLE * 10).map(start);
  const isAlike = (line: string): boolean => {
    const terms = termsOf(line);
    const sharesHalf = (other: Set<string>): boolean =>
      terms.filter((term) => other.has(term)).length * 2 >= terms.length;
    return termsNow.some(sharesHalf) || nearest(start(line), starts) !== undefined;
  };
  const sample = old.filter((_, at) => at % Math.ceil(old.length / SAMPLE) === 0);
  return sample.filter(isAlike).length * 3 >= sample.length;
}
