import { isatty } from "node:tty";
import type { AskConsent } from "../features/consent.ts";
import { tell, writeError } from "./output.ts";

/** Shows the terms even with `--yes`, so that the user always sees what was sent and to whom. */
export function consentFrom<Terms>(
  yes: boolean | undefined,
  inWords: (terms: Terms) => string | Promise<string>,
): AskConsent<Terms> {
  return async (terms) => {
    const shown = await inWords(terms);
    tell(`${shown}\n`);
    return { shown, agreed: yes || (await askToGoAhead()) };
  };
}

async function askToGoAhead(): Promise<boolean | null> {
  if (!isatty(0) || !isatty(2)) return null;
  writeError("Go ahead? [y/N] ");
  for await (const line of console) return /^y(es)?$/i.test(line.trim());
  return false;
}
