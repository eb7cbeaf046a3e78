// What a person edited among the ignored files that are otherwise left to tools, such as a patch to a dependency.
import type { Stats } from "node:fs";
import { type Bytes, bytes, encode } from "../../git/bytes.ts";
import { withoutSlash } from "../paths.ts";
import { look, namesIn, stampOf } from "./files.ts";
import { isProgram } from "./handiwork.ts";
import { isCompiled, kindOf, type Zone, zoneOf } from "./kinds.ts";
import type { Manifest } from "./manifest.ts";

/** More files than this in one folder, with no pause between them, are an install or a build. */
const MOST_AT_ONCE = 100;
const PAUSE_MS = 1000;

interface Edit {
  path: Bytes;
  at: number;
}

/** The files at or below the `ignored` paths that were written `since` then. `brought` looks only at dependencies that were. */
export function findHandEdits(
  copyPath: string,
  ignored: Bytes[],
  { manifest, since, among }: { manifest: Manifest; since: number; among: "all" | "brought" },
): Bytes[] {
  const copy = encode(copyPath);
  const isEdit = (path: Bytes, zone: Zone, stats: Stats): boolean => {
    const brought = manifest.get(path);
    const kind = brought?.kind ?? kindOf(path, zone, stats);
    if (kind === "cache" || brought?.stamp === stampOf(stats)) return false;
    if (among === "brought" ? brought?.kind !== "dependencies" : !brought && zone === "toolBuild")
      return false;
    return !isCompiled(path) && !isProgram(bytes`${copy}/${path}`, stats);
  };
  const visit = (path: Bytes, outer: Zone): Edit[] => {
    try {
      const stats = look(bytes`${copy}/${path}`);
      if (!stats?.isDirectory())
        return stats && stats.ctimeMs >= since && isEdit(path, outer, stats)
          ? [{ path, at: stats.ctimeMs }]
          : [];
      const names = namesIn(bytes`${copy}/${path}`);
      const zone = zoneOf(path, names, outer);
      return zone === "cache" ? [] : names.flatMap((name) => visit(bytes`${path}/${name}`, zone));
    } catch {
      // What we cannot read, the user's editor could not either.
      return [];
    }
  };
  return ignored
    .flatMap((path) => bursts(visit(withoutSlash(path), "unknown")))
    .flatMap((burst) => (burst.length > MOST_AT_ONCE ? [] : burst.map(({ path }) => path)));
}

function bursts(edits: Edit[]): Edit[][] {
  const found: Edit[][] = [];
  for (const edit of edits.sort((a, b) => a.at - b.at)) {
    const last = found.at(-1);
    if (last && edit.at - (last.at(-1) as Edit).at < PAUSE_MS) last.push(edit);
    else found.push([edit]);
  }
  return found;
}
