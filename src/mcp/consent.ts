import { ClaudorError } from "../errors.ts";
import type { AskConsent } from "../features/consent.ts";

/** Without a yes, the reply is the terms. */
export async function withConsent<Terms>(
  { yes }: { yes?: boolean },
  inWords: (terms: Terms) => string,
  start: (askConsent: AskConsent<Terms>) => Promise<string>,
  /** The arguments that tie a yes to these terms. */
  pinned: (terms: Terms) => object = () => ({}),
): Promise<string> {
  let repeat = {};
  try {
    return await start(async (terms) => {
      repeat = pinned(terms);
      return { shown: inWords(terms), agreed: yes || null };
    });
  } catch (error) {
    if (!(error instanceof ClaudorError && "consent" in error.extra)) throw error;
    const more = Object.entries(repeat).map(([name, value]) => `, ${name}: ${JSON.stringify(value)}`);
    return `${error.message}${yes ? " The terms have changed." : ""}\n\n${error.extra.consent}\n\nShow the user these terms. If they agree, repeat with yes: true${more.join("")}.`;
  }
}
