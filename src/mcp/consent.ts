import { ClaudorError } from "../errors.ts";
import type { AskConsent } from "../features/consent.ts";

/** Without a yes, the reply is the terms. */
export async function withConsent<Terms>(
  { yes }: { yes?: boolean },
  inWords: (terms: Terms) => string,
  start: (askConsent: AskConsent<Terms>) => Promise<string>,
): Promise<string> {
  try {
    return await start(async (terms) => ({ shown: inWords(terms), agreed: yes || null }));
  } catch (error) {
    if (!(error instanceof ClaudorError && "consent" in error.extra)) throw error;
    return `${error.message}\n\n${error.extra.consent}\n\nShow the user these terms. If they agree, repeat with yes: true.`;
  }
}
