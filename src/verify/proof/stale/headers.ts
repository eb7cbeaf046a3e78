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

/** A generated file is often renamed into place, a moment after it was written. */
const MOMENT_MS = 1000;

/** A library that was unpacked after a build has the dates of its archive. Returns the `ignored` files that it dates anew. */
export function outdateUnpacked(copy: StaleCopy, ignored: Bytes[], firstBuilt: () => number): Bytes[] {
  let builtAt: number | undefined;
  return ignored.filter((path) => {
    if (!path.match(HEADER) && !path.match(COMPILED_SOURCE) && !path.match(/\.(a|rs)$/)) return false;
    builtAt ??= firstBuilt();
    const stats = statInTree(copy.repo.cwd, path);
    const isUnpacked = !!stats && stats.ctimeMs > Math.max(builtAt, stats.mtimeMs + MOMENT_MS);
    if (isUnpacked) dateFiles(copy, [path], stats.ctime);
    return isUnpacked;
  });
}

/** Whoever last built in a folder outside the copy, its objects are not known to be of these sources. */
export async function outdateAllCompiled(copy: StaleCopy): Promise<void> {
  const sources = await gitBytes({ cwd: copy.path }, ["ls-files", "-zco", "--exclude-standard"]);
  const isCompiled = (path: Bytes): boolean => !!path.match(COMPILED_SOURCE) || path.endsWith(".rs");
  dateFiles(copy, splitNul(sources).filter(isCompiled), new Date());
}
