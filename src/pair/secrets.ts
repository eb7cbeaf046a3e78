import { redactor } from "../agents/credentials.ts";
import { holdsKnownKey } from "../text/secrets.ts";

/** A well-known kind of key, or the very key that one of the agents uses. */
export function holdsSecret(text: string): boolean {
  return holdsKnownKey(text) || redactor()(text) !== text;
}
