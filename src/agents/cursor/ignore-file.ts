// `.cursorignore` keeps files from Cursor, in the syntax of `.gitignore`.
import { dirname, join, relative } from "node:path";
import { parentsOf } from "../../workspace/paths.ts";
import { escapeGlob } from "../adapter.ts";
import { entriesOf, PACKAGES } from "../restrictions/find-matches.ts";
import { anchorRule, matchAny, type Rule } from "../restrictions/path-rules.ts";
import { projectFiles } from "../restrictions/project-files.ts";
import type { Whereabouts } from "../types.ts";
import { readUserConfig } from "../user-config.ts";

interface Line {
  /** From the file's folder. */
  pattern: string;
  matches(path: string): boolean;
  isException: boolean;
  onlyFolders: boolean;
}

export function ignoreRules(where: Whereabouts): Rule[] {
  return ignoreFiles(where).flatMap(({ lines, base, name }) =>
    deniedBy(lines, [base, join(where.root, dirname(name))]).flatMap((pattern) =>
      anchorRule({ tool: "Read", pattern: `./${pattern}` }, base, where),
    ),
  );
}

/** For a file's absolute path in the checkout. Unlike the rules, it also knows of files that are not there. */
export function matchIgnored(where: Whereabouts): (path: string) => boolean {
  const files = ignoreFiles(where);
  return (absolute) =>
    files.some(({ lines, base }) => {
      const file = relative(base, absolute);
      const hides = (path: string): boolean =>
        linesOn(lines, path, path !== file).at(-1)?.isException === false;
      return [...parentsOf(file), file].some(hides);
    });
}

function ignoreFiles(where: Whereabouts) {
  return projectFiles(where, [".cursorignore"]).map((file) => ({
    ...file,
    lines: readUserConfig(file.path, parse),
  }));
}

function linesOn(lines: Line[], path: string, isFolder: boolean): Line[] {
  return lines.filter(({ matches, onlyFolders }) => (isFolder || !onlyFolders) && matches(path));
}

function parse(text: string): Line[] {
  return text
    .split("\n")
    .map((line) => line.replace(/(?<!\\)\s+$/, ""))
    .filter((line) => /^(?!#)!?\/*[^/]/.test(line))
    .map((line) => {
      const path = line.replace(/^!|\/$/g, "").replace(/(?<!\\)[{}]/g, "\\$&");
      const pattern = path.includes("/") ? path.replace(/^\//, "") : `**/${path}`;
      return {
        pattern,
        matches: matchAny([pattern]),
        isException: line.startsWith("!"),
        onlyFolders: line.endsWith("/"),
      };
    });
}

/** No rule can hold an exception, so a line that one overrules becomes the paths that it hides now, in any of `bases`. */
function deniedBy(lines: Line[], bases: string[]): string[] {
  const hidden = new Map(lines.map((line) => [line, new Set<string>()]));
  const overruled = new Set<Line>();
  function visit(base: string, folder: string): void {
    for (const entry of entriesOf(join(base, folder))) {
      if (entry.name === ".git") continue;
      const [path, isFolder] = [join(folder, entry.name), entry.isDirectory()];
      const matching = linesOn(lines, path, isFolder);
      const last = matching.at(-1);
      if (last && !last.isException) hidden.get(last)?.add(escapeGlob(path));
      else {
        for (const line of matching) overruled.add(line);
        if (isFolder && !PACKAGES.includes(entry.name)) visit(base, path);
      }
    }
  }
  if (lines.some(({ isException }) => isException)) for (const base of new Set(bases)) visit(base, "");
  return [...hidden]
    .filter(([{ isException }]) => !isException)
    .flatMap(([line, paths]) =>
      overruled.has(line) ? [...paths] : `${line.pattern}${line.onlyFolders ? "/" : ""}`,
    );
}
