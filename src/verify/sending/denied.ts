// A reviewer that may not read a file must not get its text in any other way either.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { deniedReads } from "../../agents/restrictions/denied-reads.ts";
import { isSecretName } from "../../text/secrets.ts";

/** Whether a path of this checkout is withheld whole: it is named like a secret, or an agent's settings deny reading it. */
export function matchBarred(root: string): (path: string) => boolean {
  const byFolder = new Map<string, Bun.Glob[]>();
  const globsFor = (folder: string): Bun.Glob[] => {
    const known = byFolder.get(folder);
    if (known) return known;
    const cwd = join(root, folder);
    const hasOwn =
      folder === "." || [".claude", ".cursor", ".codex", ".grok"].some((name) => existsSync(join(cwd, name)));
    const globs = hasOwn
      ? deniedReads({ root, cwd, protect: root }).map((pattern) => new Bun.Glob(pattern))
      : globsFor(dirname(folder));
    byFolder.set(folder, globs);
    return globs;
  };
  return (path) =>
    isSecretName(path) || globsFor(dirname(path)).some((glob) => glob.match(`${root}/${path}`));
}
