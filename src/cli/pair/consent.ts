import { isatty } from "node:tty";
import type { AskConsent } from "../../features/pair/consent.ts";
import { tell, writeError } from "../output.ts";

export function consentFrom(yes: boolean | undefined): AskConsent {
  return async (terms) => {
    tell(`${terms}\n`);
    if (yes) return true;
    if (!isatty(0) || !isatty(2)) return null;
    writeError("Go ahead? [y/N] ");
    for await (const line of console) return /^y(es)?$/i.test(line.trim());
    return false;
  };
}
