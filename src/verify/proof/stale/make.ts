// A hand-written makefile seldom knows all that its objects, libraries and programs were made from.
import { basename, join, parse } from "node:path";
import { $ } from "bun";
import { type Bytes, decode } from "../../../git/bytes.ts";
import { git } from "../../../git/git.ts";
import { ABSENT } from "../../../workspace/changes.ts";
import { LONG_AGO } from "../../../workspace/proving-copy.ts";
import { MAKEFILE, type Rule, rulesOf } from "./make-targets.ts";
import { dateFiles, deletedIn, removeFiles, type StaleCopy, textsOf } from "./stale-copy.ts";

export const OBJECT = /\.(o|lo|[gp]ch)$/;
const LINKED = /(^|\/)[^/.]+$|\.(out|exe|test|bin|elf|a|la|so(\.\d+)*|dylib|dll|wasm|node|jar|class)$/;
const HEADER = /\.(h|hh|hpp|hxx|inc)$/;
const COMPILED_SOURCE = /\.(c|cc|cpp|cxx|m|s|f(90)?)$/i;
const NEVER_INCLUDED = /\.([cm]?[jt]sx?|py|rs|go|rb|php|java|kt|md|json|ya?ml|toml|lock)$/;
const C_FILES = ["c", "cc", "cpp", "cxx", "m", "S", "h", "hh", "hpp", "hxx", "inc"].map((end) => `*.${end}`);

/** Most targets only get an old date, since the proof may use one that it does not make. */
export async function outdateTargets(
  copy: StaleCopy,
  built: Bytes[],
  makefiles: Map<string, string>,
): Promise<void> {
  const rules = [...makefiles].flatMap(([path, text]) => rulesOf(path, text));
  const madeBy = (some: Rule[]) => (path: Bytes) => some.some(({ makes }) => makes(decode(path)));
  const linked = built.filter((path) => path.match(LINKED));
  const [hasDeleted, changed] = [
    deletedIn(copy).length > 0,
    new Set(copy.changes.map(({ path }) => decode(path))),
  ];
  const unaware = rules.filter(
    ({ searches, reads }) => (searches && hasDeleted) || !reads.isDisjointFrom(changed),
  );
  dateFiles(copy, [...linked.filter(madeBy(rules)), ...built.filter(madeBy(unaware))], LONG_AGO);

  const edited = copy.changes.filter(({ path }) => path.match(MAKEFILE));
  const [before] = await textsOf(copy.repo, edited);
  const oldRules = edited.flatMap(({ path }, at) => rulesOf(decode(path), before[at] ?? ""));
  // A rule that was only rewritten in words that we cannot follow still has the name in it.
  const isNamed = (path: Bytes): boolean =>
    [...makefiles.values()].some((text) => text.split(/[\s=:,()]+/).includes(decode(path)));
  removeFiles(
    copy,
    linked.filter((path) => madeBy(oldRules)(path) && !madeBy(rules)(path) && !isNamed(path)),
  );
}

export async function removeStaleObjects(copy: StaleCopy, built: Bytes[]): Promise<void> {
  const objects = built.filter((path) => path.match(OBJECT));
  const archives = built.filter((path) => path.endsWith(".a"));
  if (objects.length + archives.length === 0) return;
  const deleted = deletedIn(copy).filter((path) => path.match(COMPILED_SOURCE));
  const altered = copy.changes.filter(({ oldMode }) => oldMode !== ABSENT).map(({ path }) => decode(path));
  const areStale =
    deleted.length > 0 ||
    copy.changes.some(({ path }) => path.match(MAKEFILE) || path.match(HEADER)) ||
    (await isAnyIncluded(copy.path, altered));
  if (!areStale) return;

  const [present, gone] = [stemsOf(objects.map(decode)), stemsOf(deleted.map(decode))];
  // `ar` adds to an archive, which so keeps the objects that are no longer wanted. A downloaded one must stay.
  for (const archive of archives) {
    const listing = await $`ar t ${join(copy.path, decode(archive))}`.nothrow().text();
    const members = stemsOf(listing.split("\n").filter(Boolean));
    if (members.intersection(present).size > members.size / 2 || !members.isDisjointFrom(gone))
      removeFiles(copy, [archive]);
  }
  removeFiles(copy, objects);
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
