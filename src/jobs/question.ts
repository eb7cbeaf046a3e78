// The question with which an agent stops, as it was told to mark it.
import { printable } from "../text/printable.ts";

const MAX_QUESTION = 4000;
const TAGGED = /<question>((?:(?!<question>).)*?)<\/question>/gs;
const CODE = /```.*?```|`[^`\n]*`/gs;

/** Closing words may follow it. Tags in code, or that a sentence only mentions, are none. */
export function splitQuestion(answer: string): { question: string | null; rest: string } {
  const code = [...answer.matchAll(CODE)];
  const asked = [...answer.matchAll(TAGGED)].filter(({ 0: whole, 1: text = "", index }) => {
    const [before, after] = [answer.slice(0, index), answer.slice(index + whole.length)];
    if (!/[\p{L}\p{N}]/u.test(after)) return true;
    if (code.some((span) => span.index < index && index < span.index + span[0].length)) return false;
    return /[?？؟]/.test(text) || /(^|[\n.:!])[ *_>-]*$/.test(before);
  });
  return {
    question: printable(asked.map((found) => found[1]?.trim()).join("\n")).trim() || null,
    rest: asked.reduce((rest, [whole]) => rest.replace(whole, ""), answer),
  };
}

/** Only `resume` answers a question, so those of one job add up. */
export function withQuestion(asked: string | null, text: string | null): string | null {
  if (!text || asked?.includes(text)) return asked;
  return [asked, text].filter(Boolean).join("\n").slice(0, MAX_QUESTION);
}
