// Build tools go by the dates of the headers that they found last time, and a header can change without a new one.
import { basename } from "node:path";
import { type Bytes, decode, encode, splitNul } from "../../../git/bytes.ts";
import { gitBytes } from "../../../git/git.ts";
import { ABSENT } from "../../../workspace/changes.ts";
import { statInTree } from "../../../workspace/paths.ts";
import { dateFiles, type StaleCopy } from "./stale-copy.ts";

export const HEADER = /\.(h|hh|hpp|hxx|inc)$/;
export const COMPILED_SOURCE = /\.(c|cc|cpp|cxx|m|s|f(90)?)$/i;
const C_FILES = ["c", "cc", "cpp", "cxx", "m", "S", "h", "hh", "hpp", "hxx", "inc"].map((end) => `*.${end}`);

/** The C and C++ files that name one of the `paths` as an `#include` does. */
export async function includersOf(cwd: string, paths: string[]): Promise<Bytes[]> {
  if (paths.length === 0) return [];
  const names = paths.map((path) => basename(path).replace(/[.*+?^$|()[\]{}\\]/g, "\\$&"));
  const input = names.map((name) => `#[[:space:]]*(include|embed).*["</]${name}[">]\n`).join("");
  const grep = ["grep", "--no-color", "-lzIE", "-f", "-", "--", ...C_FILES];
  return splitNul(await gitBytes({ cwd }, grep, { input: encode(input), accept: [1] }));
}

/** A new header may hide one of its name that comes later on the search path. */
export async function outdateShadowed(copy: StaleCopy): Promise<void> {
  const added = copy.changes.filter(({ path, oldMode }) => oldMode === ABSENT && path.match(HEADER));
  const paths = added.map(({ path }) => decode(path));
  dateFiles(copy, await includersOf(copy.path, paths), new Date());
}

/** A library that was unpacked after the `objects` were built has the dates of its archive. */
export function outdateUnpacked(copy: StaleCopy, objects: Bytes[], dependencies: Bytes[]): void {
  let builtAt: number | undefined;
  for (const path of dependencies) {
    if (!path.match(HEADER) && !path.match(COMPILED_SOURCE) && !path.endsWith(".a")) continue;
    builtAt ??= objects.reduce(
      (first, object) => Math.min(first, statInTree(copy.path, object)?.mtimeMs ?? first),
      Infinity,
    );
    const stats = statInTree(copy.repo.cwd, path);
    if (stats && stats.ctimeMs > Math.max(builtAt, stats.mtimeMs)) dateFiles(copy, [path], stats.ctime);
  }
}
