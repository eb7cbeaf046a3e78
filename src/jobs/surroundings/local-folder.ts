// Stand-ins for the user's installations and caches are kept inside the copy, since that is where an agent's
// sandbox lets it write, and since they are then reset and freed with the copy.
import { lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const LOCAL_FOLDER = ".claudor-local";

/** The path of `name` in the copy's own folder, which git ignores. `fill` makes it if it is not there. */
export function localPath(copy: string, name: string, fill?: (draft: string, path: string) => void): string {
  const folder = join(copy, LOCAL_FOLDER);
  // What runs in the copy may have put links here, and we write with the user's full rights.
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    rmSync(folder, { force: true });
    mkdirSync(folder);
  }
  const isMissing = (path: string): boolean => !lstatSync(path, { throwIfNoEntry: false });
  if (isMissing(join(folder, ".gitignore"))) writeFileSync(join(folder, ".gitignore"), "*\n", { flag: "wx" });

  const path = join(folder, name);
  if (fill && isMissing(path)) {
    const draft = join(folder, crypto.randomUUID());
    mkdirSync(draft);
    fill(draft, path);
    renameSync(draft, path);
  }
  return path;
}
