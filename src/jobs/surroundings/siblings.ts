// A copy is at `work/<the checkout's parent>/<the checkout>`. Links fill those two folders, so that `../dep`
// and `../../x` lead where they do from the checkout.
import { readdirSync, symlinkSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { entriesOf } from "../../agents/restrictions/find-matches.ts";
import { realPath } from "../../workspace/move-path.ts";
import { isInside } from "../../workspace/paths.ts";

export function linkSiblings(checkout: string, copy: string): void {
  const inCopy = (path: string): string | null =>
    isInside(checkout, path) ? join(copy, relative(checkout, path)) : null;
  // A copy made by claudor 0.1 is directly in `work`.
  const levels = basename(dirname(dirname(copy))) === "work" ? ["..", "../.."] : [".."];
  for (const level of levels) {
    const [real, mirror] = [join(checkout, level), join(copy, level)];
    const present = new Set(readdirSync(mirror));
    for (const entry of entriesOf(real)) {
      // Git and the agents look upward for hidden folders, and would take the user's for the project's.
      if (entry.name.startsWith(".") || present.has(entry.name)) continue;
      const path = join(real, entry.name);
      const leadsBack = entry.isSymbolicLink() ? inCopy(realPath(path)) : null;
      symlinkSync(leadsBack ?? path, join(mirror, entry.name));
    }
  }
}
