// `.cursorignore` keeps files from Cursor, in the syntax of `.gitignore`.
import { join } from "node:path";
import { escapeGlob } from "../adapter.ts";
import { entriesOf, PACKAGES } from "../restrictions/find-matches.ts";
import { anchorRule, matchAny, type Rule } from "../restrictions/path-rules.ts";
import { projectFiles } from "../restrictions/project-files.ts";
import type { Whereabouts } from "../types.ts";
import { readUserConfig } from "../user-config.ts";

interface Line {
  /** From the file's folder. */
  pattern: string;
  isException: boolean;
  onlyFolders: boolean;
}

export function ignoreRules(where: Whereabouts): Rule[] {
  return projectFiles(where, [".cursorignore"]).flatMap(({ path, base }) =>
    deniedBy(readUserConfig(path, parse), base).flatMap((pattern) =>
      anchorRule({ tool: "Read", pattern: `./${pattern}` }, base, where),
    ),
  );
}

function parse(text: string): Line[] {
  return text
    .split("\n")
    .map((line) => line.replace(/(?<!\\)\s+$/, ""))
    .filter((line) => /^(?!#)!?\/*[^/]/.test(line))
    .map((line) => {
      const path = line.replace(/^!|\/$/g, "").replace(/(?<!\\)[{}]/g, "\\$&");
      return {
        pattern: path.includes("/") ? path.replace(/^\//, "") : `**/${path}`,
        isException: line.startsWith("!"),
        onlyFolders: line.endsWith("/"),
      };
    });
}

/** No rule can hold an exception, so a line that one overrules becomes the paths that it hides now. */
function deniedBy(lines: Line[], base: string): string[] {
  const tests = lines.map((line) => ({ ...line, matches: matchAny([line.pattern]), hides: [] as string[] }));
  const overruled = new Set<Line>();
  function visit(folder: string): void {
    for (const entry of entriesOf(join(base, folder))) {
      if (entry.name === ".git") continue;
      const [path, isFolder] = [join(folder, entry.name), entry.isDirectory()];
      const matching = tests.filter(
        ({ matches, onlyFolders }) => (isFolder || !onlyFolders) && matches(path),
      );
      const last = matching.at(-1);
      if (last && !last.isException) last.hides.push(escapeGlob(path));
      else {
        for (const line of matching) overruled.add(line);
        if (isFolder && !PACKAGES.includes(entry.name)) visit(path);
      }
    }
  }
  if (lines.some(({ isException }) => isException)) visit("");
  return tests
    .filter(({ isException }) => !isException)
    .flatMap((line) => (overruled.has(line) ? line.hides : `${line.pattern}${line.onlyFolders ? "/" : ""}`));
}
