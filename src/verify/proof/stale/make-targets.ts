// What a project's makefiles say that they make. Only make knows for sure, but asking it runs the project's code.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Bytes, decode, encode, onDisk } from "../../../git/bytes.ts";
import { parentsOf, statInTree } from "../../../workspace/paths.ts";

export const MAKEFILE = /(^|\/)((GNU)?makefile|[^/]+\.mk)$/i;
const NAMES = ["GNUmakefile", "makefile", "Makefile"];
const ASSIGNMENT = /^(?:export +|override +)?([\w.-]+)[ \t]*(?:[:?+!]*)=(.*)$/gm;
const REFERENCE = /\$[({]([\w.-]+)[)}]/g;
const RULE = /^([^\t\n=:][^\n=:]*?)&?::?([^\n=;]*)(;.*)?$((?:\n\t.*)*)/gm;
/** Beyond this, variables refer to each other in a circle. */
const LIMITS = { depth: 5, length: 100_000 };

export interface Rule {
  makes(path: string): boolean;
  /** Its targets and recipe, to tell whether it has changed. */
  text: string;
  /** Without any, make never runs it again for a file that exists. */
  hasSources: boolean;
  /** Whether it looks for its sources, and so cannot tell that one has gone. */
  searches: boolean;
  /** The paths that its recipe names, such as a generator's. */
  reads: Set<string>;
}

/** The hand-written makefiles in the folders above `built`, with what they include, by path. */
export function makefilesAbove(copy: string, built: Bytes[]): Map<string, string> {
  const isBuilt = new Set(built);
  const read = (path: string): string =>
    !isBuilt.has(encode(path)) && statInTree(copy, encode(path))?.isFile()
      ? readFileSync(onDisk(copy, encode(path)), "utf8")
      : "";
  const found = new Map<string, string>();
  for (const folder of new Set(["", ...built.flatMap(parentsOf).map(decode)])) {
    for (const path of NAMES.map((name) => join(folder, name))) {
      const text = read(path);
      const included = [...text.matchAll(/^-?include +(.*)/gm)].flatMap(([, names = ""]) =>
        names.split(/\s+/),
      );
      if (text) found.set(path, [text, ...included.map((name) => read(join(folder, name)))].join("\n"));
    }
  }
  return found;
}

export function rulesOf(makefile: string, written: string): Rule[] {
  const text = written.replace(/\\\r?\n/g, " ").replace(/^(?!\t)([^#\n]*)#.*/gm, "$1");
  const values = new Map<string, string[]>();
  for (const [, name = "", value = ""] of text.matchAll(ASSIGNMENT))
    values.set(name, [...(values.get(name) ?? []), value.trim()]);
  const expand = (words: string, depth = 0): string =>
    depth > LIMITS.depth || words.length > LIMITS.length
      ? ""
      : words.replace(REFERENCE, (_, name) => expand(values.get(name)?.join(" ") ?? "", depth + 1));
  return [...text.matchAll(RULE)].map(([, left = "", right = "", inline = "", recipe = ""]) => {
    const sources = expand(right.replace(/\|.*/, ""));
    const targets = expand(left).split(/\s+/);
    // A bare `%` would take a downloaded tool for a product.
    const patterns = targets
      .filter((target) => target.replace(/%/, "") && !/[$(),]/.test(target))
      .map((target) => RegExp.escape(join(dirname(makefile), target)).replace(/%|\\x25/, ".+"));
    const pattern = new RegExp(`^(${patterns.join("|")})$`);
    return {
      makes: (path: string) => pattern.test(path),
      text: expand(`${left}:${inline}${recipe}`),
      hasSources: sources.trim() !== "",
      reads: new Set(
        expand(inline + recipe)
          .split(/[\s;<>|&"'@]+/)
          .map((word) => join(dirname(makefile), word)),
      ),
      searches: /\$[({](wildcard|shell) |\*/.test(sources),
    };
  });
}
