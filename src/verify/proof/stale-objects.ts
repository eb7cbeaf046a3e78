import { rmSync } from "node:fs";
import { decode, onDisk, splitNul } from "../../git/bytes.ts";
import { gitBytes } from "../../git/git.ts";
import { ABSENT, type TreeEntryChange } from "../../workspace/changes.ts";

const MAKEFILE = /(^|\/)((GNU)?makefile|[^/]+\.mk)$/i;
const HEADER = /\.(h|hh|hpp|hxx|inc)$/;
const COMPILED_SOURCE = /\.(c|cc|cpp|cxx|m|s|f(90)?)$/i;
/** Their tools know what each object was made from. */
const SELF_KEEPING = ["CMakeFiles", "node_modules", "target", "site-packages"];

/**
 * A hand-written makefile takes an object for fresh after a change to its flags or, often, to a header, and links
 * one whose source is gone. After such a change, the checkout's objects must not answer for the new files.
 */
export async function removeStaleObjects(copy: string, changes: TreeEntryChange[]): Promise<void> {
  const outdates = changes.some(
    ({ path, mode }) =>
      MAKEFILE.test(decode(path)) ||
      HEADER.test(decode(path)) ||
      (mode === ABSENT && COMPILED_SOURCE.test(decode(path))),
  );
  if (!outdates) return;
  const objects = ["*.o", "*.lo", ...SELF_KEEPING.map((folder) => `:(exclude,glob)**/${folder}/**`)];
  const listing = await gitBytes({ cwd: copy }, [
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    "--exclude-standard",
    "--",
    ...objects,
  ]);
  for (const path of splitNul(listing)) rmSync(onDisk(copy, path), { force: true });
}
