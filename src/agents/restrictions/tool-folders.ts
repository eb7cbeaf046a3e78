// People deny `node_modules` or `dist` to save tokens. A sandbox that hid those would leave no test to run.
import { join } from "node:path";
import { encode } from "../../git/bytes.ts";
import { zoneOf } from "../../workspace/environment/kinds.ts";
import { escapeGlob } from "../adapter.ts";
import type { Whereabouts } from "../types.ts";
import { entriesOf } from "./find-matches.ts";
import { treesOf } from "./path-rules.ts";

/**
 * Of the denied patterns, those for a whole folder of the project's dependencies, caches or build output, each with
 * that folder. Output counts only if none of `files` is in it, since `lib` or `gen` may as well hold sources.
 */
export function toolFolders(patterns: string[], where: Whereabouts, files: string[]): Map<string, string> {
  const checkout = where.protect ?? where.root;
  const tops = treesOf(where).map((tree) => `${escapeGlob(tree)}/`);
  const found = new Map<string, string>();
  for (const pattern of patterns) {
    const top = tops.find((each) => pattern.startsWith(each));
    if (!top && !pattern.startsWith("/**/")) continue;
    const place = pattern.slice(top?.length ?? 1).replace(/(\/\*\*?)+$/, "");
    const folder = place.replaceAll("**/", "");
    const names = entriesOf(join(checkout, folder)).map(({ name }) => encode(name));
    const zone = zoneOf(encode(folder), names, "unknown");
    const glob = new Bun.Glob(`{${place},${place}/**}`);
    // A file such as `token.cache` has a cache's name too.
    const isOutput = zone === "build" || zone === "toolBuild" || (zone === "cache" && names.length > 0);
    if (zone === "dependencies" || (isOutput && !files.some((path) => glob.match(path))))
      found.set(pattern, folder);
  }
  return found;
}
