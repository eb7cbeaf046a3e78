// A hand-written makefile seldom knows all that its objects, libraries and programs were made from.
import { join, parse } from "node:path";
import { $ } from "bun";
import { type Bytes, decode } from "../../../git/bytes.ts";
import { ABSENT } from "../../../workspace/changes.ts";
import { LONG_AGO } from "../../../workspace/proving-copy.ts";
import { COMPILED_SOURCE, HEADER, includersOf } from "./headers.ts";
import { MAKEFILE, type Rule, rulesOf } from "./make-targets.ts";
import { dateFiles, deletedIn, nameAChange, removeFiles, type StaleCopy, textsOf } from "./stale-copy.ts";

export const OBJECT = /\.(o|lo|[gp]ch)$/;
const LINKED = /(^|\/)[^/.]+$|\.(out|exe|test|bin|elf|a|la|so(\.\d+)*|dylib|dll|wasm|node|jar|class)$/;
const NEVER_INCLUDED = /\.([cm]?[jt]sx?|py|rs|go|rb|php|java|kt|md|json|ya?ml|toml|lock)$/;

/** Most targets only get an old date, since the proof may use one that it does not make. */
export async function outdateTargets(
  copy: StaleCopy,
  built: Bytes[],
  makefiles: Map<string, string>,
): Promise<void> {
  const rules = [...makefiles]
    .flatMap(([path, text]) => rulesOf(path, text))
    .filter((rule) => rule.hasSources);
  const madeBy = (some: Rule[]): Bytes[] =>
    built.filter((path) => some.some(({ makes }) => makes(decode(path))));
  const made = madeBy(rules);
  const [hasDeleted, changed] = [
    deletedIn(copy).length > 0,
    new Set(copy.changes.map(({ path }) => decode(path))),
  ];
  const unaware = rules.filter(
    ({ searches, reads }) => (searches && hasDeleted) || !reads.isDisjointFrom(changed),
  );
  // A generator may read any file, whatever its rule declares.
  const isOnlyCode = copy.changes.every(({ path }) => path.match(COMPILED_SOURCE) || path.match(HEADER));
  const outdated = made.filter((path) => (isOnlyCode ? path.match(LINKED) : !path.match(OBJECT)));
  dateFiles(copy, [...outdated, ...madeBy(unaware)], LONG_AGO);

  const edited = copy.changes.filter(({ path }) => path.match(MAKEFILE));
  const [before = [], after = []] = (await textsOf(copy.repo, edited)).map((texts) =>
    edited.flatMap(({ path }, at) => rulesOf(decode(path), texts[at] ?? "")),
  );
  const staying = new Set(after.map(({ text }) => text));
  const remade = new Set(made);
  removeFiles(copy, [
    ...madeBy(before.filter(({ text }) => !staying.has(text))).filter((path) => !remade.has(path)),
    // `ar` adds to an archive, which so keeps what another branch put there.
    ...made.filter((path) => path.endsWith(".a")),
  ]);
}

export async function removeStaleObjects(
  copy: StaleCopy,
  built: Bytes[],
  makefiles: Map<string, string>,
): Promise<void> {
  const objects = built.filter((path) => path.match(OBJECT));
  const archives = built.filter((path) => path.endsWith(".a"));
  if (objects.length + archives.length === 0) return;
  const deleted = deletedIn(copy).filter((path) => path.match(COMPILED_SOURCE));
  const altered = copy.changes.filter(({ oldMode }) => oldMode !== ABSENT).map(({ path }) => decode(path));
  const areStale =
    deleted.length > 0 ||
    copy.changes.some(({ path }) => path.match(MAKEFILE) || path.match(HEADER)) ||
    nameAChange(copy, shellCommandsIn(makefiles)) ||
    (
      await includersOf(
        copy.path,
        altered.filter((path) => !NEVER_INCLUDED.test(path)),
      )
    ).length > 0;
  if (!areStale) return;

  const [present, gone] = [stemsOf(objects.map(decode)), stemsOf(deleted.map(decode))];
  // An archive whose rule cannot be read goes with its objects. A downloaded one must stay.
  for (const archive of archives) {
    const listing = await $`ar t ${join(copy.path, decode(archive))}`.nothrow().text();
    const members = stemsOf(listing.split("\n").filter(Boolean));
    if (members.intersection(present).size > members.size / 2 || !members.isDisjointFrom(gone))
      removeFiles(copy, [archive]);
  }
  removeFiles(copy, objects);
}

/** As in `CFLAGS += -DV=$(shell cat VERSION)`, of which no rule knows. */
function shellCommandsIn(makefiles: Map<string, string>): string[] {
  return [...makefiles.values()].flatMap((text) => text.match(/(\$[({](shell|file)\s|`|!=).*/g) ?? []);
}

function stemsOf(paths: string[]): Set<string> {
  return new Set(paths.map((path) => parse(path).name));
}
