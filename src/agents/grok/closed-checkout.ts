// `respect_gitignore` holds only in the repository that Grok works in. A list of the checkout's ignored files would
// go stale and could outgrow a command line, so the checkout is closed whole: the copy has all the rest.
import { join } from "node:path";
import { spellingsOf } from "../../workspace/move-path.ts";
import { isInside } from "../../workspace/paths.ts";
import { escapeGlob, everythingUnder } from "../adapter.ts";
import { entriesOf } from "../restrictions/find-matches.ts";
import type { Turn } from "../types.ts";
import { respectsGitignore } from "./user-settings.ts";

export const CLOSED_ADVICE =
  "Read the project's files in your working copy. Reading them in the user's own checkout is denied.";

/** The patterns that the turn must not read. */
export function closedCheckout({ protect, root }: Turn): string[] {
  if (!protect || !respectsGitignore()) return [];
  // The copy may itself lie in the checkout.
  const allButCopy = (path: string): string[] => {
    if (path === root) return [];
    if (!isInside(path, root)) return [escapeGlob(path), everythingUnder(path)];
    return entriesOf(path).flatMap(({ name }) => allButCopy(join(path, name)));
  };
  return [...new Set([protect, ...spellingsOf(protect)])].flatMap(allButCopy);
}
