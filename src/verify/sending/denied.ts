// A reviewer that may not read a file must not get its text in any other way either.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { readCursorConfig } from "../../agents/cursor/restrictions.ts";
import { claudeRules, claudeSettings } from "../../agents/restrictions/claude-settings.ts";
import { anchorRule, parseRule } from "../../agents/restrictions/path-rules.ts";
import { projectFiles } from "../../agents/restrictions/project-files.ts";
import type { Whereabouts } from "../../agents/types.ts";
import { isSecretName } from "../../text/secrets.ts";

/** Whether a path of this checkout is withheld whole: it is named like a secret, or an agent's settings deny reading it. */
export function matchBarred(root: string): (path: string) => boolean {
  const byFolder = new Map<string, Bun.Glob[]>();
  const globsFor = (folder: string): Bun.Glob[] => {
    const known = byFolder.get(folder);
    if (known) return known;
    const cwd = join(root, folder);
    const hasOwn = folder === "." || [".claude", ".cursor"].some((name) => existsSync(join(cwd, name)));
    const globs = hasOwn ? deniedReads({ root, cwd, protect: root }) : globsFor(dirname(folder));
    byFolder.set(folder, globs);
    return globs;
  };
  return (path) =>
    isSecretName(path) || globsFor(dirname(path)).some((glob) => glob.match(`${root}/${path}`));
}

function deniedReads(where: Whereabouts): Bun.Glob[] {
  const cursors = projectFiles(where, [".cursor/cli.json"]).flatMap(({ path, base }) =>
    (readCursorConfig(path).permissions?.deny ?? []).flatMap((rule) =>
      anchorRule(parseRule(rule), base, where),
    ),
  );
  return [...claudeRules(claudeSettings(where), "deny", where), ...cursors]
    .flatMap(({ tool, pattern }) => (tool === "Read" && pattern ? [pattern, `${pattern}/**`] : []))
    .map((pattern) => new Bun.Glob(pattern));
}
