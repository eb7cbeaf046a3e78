import { usageError } from "../errors.ts";
import { nearest } from "./nearest.ts";

export function parseChoice<const T extends string>(text: string, name: string, choices: readonly T[]): T {
  if (choices.includes(text as T)) return text as T;
  const guess = nearest(text, choices);
  throw usageError(
    `${name} "${text}" is not one of ${choices.join(", ")}.`,
    guess ? `Did you mean ${guess}?` : "Use one of those.",
  );
}
