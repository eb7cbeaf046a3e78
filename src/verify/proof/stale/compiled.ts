// A hand-written makefile seldom knows all that its objects, libraries and programs were made from.
import { rmSync, utimesSync } from "node:fs";
import { basename, join, parse } from "node:path";
import { $ } from "bun";
import { type Bytes, decode, onDisk } from "../../../git/bytes.ts";
import { git } from "../../../git/git.ts";
import { ABSENT, type TreeEntryChange } from "../../../workspace/changes.ts";
import { statInTree } from "../../../workspace/paths.ts";
import { LONG_AGO } from "../../../workspace/proving-copy.ts";

const OBJECT = /\.(o|lo|[gp]ch)$/;
const LIBRARY = /\.(a|la|so(\.\d+)*|dylib|dll|wasm|node|jar|class)$/;
const PROGRAM = /(^|\/)[^/.]+(\.(out|exe|test|bin|elf))?$/;
const MAKEFILE = /(^|\/)((GNU)?makefile|[^/]+\.mk)$/i;
const HEADER = /\.(h|hh|hpp|hxx|inc)$/;
const COMPILED_SOURCE = /\.(c|cc|cpp|cxx|m|s|f(90)?)$/i;
const NEVER_INCLUDED = /\.([cm]?[jt]sx?|py|rs|go|rb|php|java|kt|md|json|ya?ml|toml|lock)$/;
const C_FILES = ["c", "cc", "cpp", "cxx", "m", "S", "h", "hh", "hpp", "hxx", "inc"].map((end) => `*.${end}`);

export function findCompiled(copy: string, ignored: Bytes[], isBuilt: (path: Bytes) => boolean): Bytes[] {
  return ignored.filter((path) => {
    const isNamed = path.match(OBJECT) || path.match(LIBRARY);
    if (!isNamed && !(isBuilt(path) && path.match(PROGRAM))) return false;
    const stats = statInTree(copy, path);
    return stats?.isFile() && (isNamed || stats.mode & 0o100);
  });
}

/** Libraries and programs only get an old date, since some were downloaded and nothing would make them again. */
export async function outdateCompiled(
  copy: string,
  files: Bytes[],
  changes: TreeEntryChange[],
): Promise<void> {
  if (files.length === 0) return;
  for (const path of files.filter((path) => !path.match(OBJECT)))
    utimesSync(onDisk(copy, path), LONG_AGO, LONG_AGO);

  const pathsOf = (entries: TreeEntryChange[]): string[] => entries.map(({ path }) => decode(path));
  const deleted = pathsOf(changes.filter(({ mode }) => mode === ABSENT)).filter((path) =>
    COMPILED_SOURCE.test(path),
  );
  const outdatesObjects =
    deleted.length > 0 ||
    pathsOf(changes).some((path) => MAKEFILE.test(path) || HEADER.test(path)) ||
    (await isAnyIncluded(copy, pathsOf(changes.filter(({ oldMode }) => oldMode !== ABSENT))));
  if (!outdatesObjects) return;

  const objects = files.filter((path) => path.match(OBJECT));
  const [present, gone] = [stemsOf(objects.map(decode)), stemsOf(deleted)];
  // `ar` adds to an archive, which so keeps the objects that are no longer wanted.
  for (const archive of files.filter((path) => path.endsWith(".a"))) {
    const listing = await $`ar t ${join(copy, decode(archive))}`.nothrow().text();
    const members = stemsOf(listing.split("\n").filter(Boolean));
    if (members.intersection(present).size > members.size / 2 || !members.isDisjointFrom(gone))
      rmSync(onDisk(copy, archive));
  }
  for (const path of objects) rmSync(onDisk(copy, path));
}

function stemsOf(paths: string[]): Set<string> {
  return new Set(paths.map((path) => parse(path).name));
}

async function isAnyIncluded(cwd: string, paths: string[]): Promise<boolean> {
  const names = paths.filter((path) => !NEVER_INCLUDED.test(path)).map((path) => basename(path));
  if (names.length === 0) return false;
  const input = names.flatMap((name) => [`/${name}"\n`, `"${name}"\n`, `${name}>\n`]).join("");
  const grep = ["grep", "--no-color", "-hIF", "-f", "-", "--", ...C_FILES];
  return /#\s*(include|embed)/.test(await git({ cwd }, grep, { input, accept: [1] }));
}
