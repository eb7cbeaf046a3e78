// Whether new text is an edit of the lines that it replaces, or has nothing to do with them.
import { nearest } from "../../text/nearest.ts";

const PLACEHOLDER = /\b(todo|fixme|xxx|tbd|stub|placeholder)\b|(not ?|un)implemented|^pass$/i;
/** Words that any code may have. */
export const KEYWORD =
  /^(?:if|else|try|except|catch|finally|return|break|continue|pass|end|done|fi|true|false|none|null|nil|undefined|err|error|self|this|from|import|export|const|assert|expect)$/;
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

/**
 * Whether `now` has only the form of `old`, as one import or list item has another's: every word that was its own is
 * gone, and none was respelt. A new value for the same key, one changed number or a word that the task names is an edit.
 */
export function isLookalike(old: string[], now: string[], surrounding: string, task: string): boolean {
  const usual = new Set(termsOf(surrounding));
  const isOwn = (term: string): boolean =>
    !usual.has(term) && !KEYWORD.test(term) && !/^\p{L}{1,3}$/u.test(term);
  const own = termsOf(old.join("\n")).filter(isOwn);
  const isNumber = (term: string): boolean => /^\d+$/.test(term);
  if (own.length <= Number(own.every(isNumber))) return false;
  const [present, named] = [termsOf(now.join("\n")), termsOf(task)];
  const known = new Set([...present, ...named]);
  if (own.some((term) => known.has(term))) return false;
  const fresh = present.filter(isOwn).slice(0, SAMPLE * 10);
  if (own.slice(0, SAMPLE).some((term) => !isNumber(term) && nearest(term, fresh))) return false;
  const keyOf = (line: string): string | undefined => line.trim().match(/^(?![-*] )[^=:]+[=:]/)?.[0];
  const keys = new Set(now.flatMap((line) => keyOf(line) ?? []));
  return !old.every((line) => keys.has(keyOf(line) ?? ""));
}
