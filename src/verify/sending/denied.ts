// A reviewer that may not read a file must not get its text in a diff either.
import { dirname, join } from "node:path";
import { readCursorConfig } from "../../agents/cursor/restrictions.ts";
import { claudeRules, claudeSettings } from "../../agents/restrictions/claude-settings.ts";
import { anchorRule, parseRule } from "../../agents/restrictions/path-rules.ts";
import { projectFiles } from "../../agents/restrictions/project-files.ts";
import type { Whereabouts } from "../../agents/types.ts";

/** Whether Claude Code's settings or the project's Cursor settings deny reading a path of this checkout. */
export function matchDenyRules(root: string): (path: string) => boolean {
  const byFolder = new Map<string, Bun.Glob[]>();
  return (path) => {
    const file = join(root, path);
    const cwd = dirname(file);
    const globs = byFolder.get(cwd) ?? deniedReads({ root, cwd, protect: root });
    byFolder.set(cwd, globs);
    return globs.some((glob) => glob.match(file));
  };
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
