import * as s from "../../schema.ts";
import { documents } from "../../store/documents.ts";
import { lockFile } from "../../store/lock.ts";

/**
 * Checkouts that an apply or undo is writing to, by root. One is `staging` until it may touch a file, and `final`
 * once it must no longer be rolled back.
 */
export const landingsUnderWay = documents(
  "landing",
  s.object({ root: s.string, originals: s.string, staging: s.optional(s.boolean), final: s.boolean }),
  "An apply or undo in that checkout may be half done.",
);

/** Names the checkout's lock, and marks the git that writes its staged files. */
export function landingName(root: string): string {
  return `landing-${Bun.hash(root).toString(36)}`;
}

export function landingLock(root: string): string {
  return lockFile(landingName(root));
}
