// What the checkout has built must not answer for files that the change has altered or removed.
import { existsSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Bytes, decode, onDisk, splitNul } from "../../git/bytes.ts";
import { git, gitBytes } from "../../git/git.ts";
import { ABSENT, type TreeEntryChange } from "../../workspace/changes.ts";
import { isBuildFolder } from "../../workspace/environment/kinds.ts";

const MAKEFILE = /(^|\/)((GNU)?makefile|[^/]+\.mk)$/i;
const HEADER = /\.(h|hh|hpp|hxx|inc)$/;
const COMPILED_SOURCE = /\.(c|cc|cpp|cxx|m|s|f(90)?)$/i;
const NEVER_INCLUDED = /\.([cm]?[jt]sx?|py|rs|go|rb|php|java|kt|md|json|ya?ml|toml|lock)$/;
const C_FILES = ["c", "cc", "cpp", "cxx", "m", "S", "h", "hh", "hpp", "hxx", "inc"].map((end) => `*.${end}`);
/** Each of these becomes files of its own name. */
const TRANSLATED = /\.([cm]?[jt]sx?|coffee|vue|svelte|s?css|less|py|pyx|java|kt|scala|erl)$/;
const TRANSLATION = /^(\.d)?\.([cm]?[jt]sx?|css|py|class|beam)(\.map)?$/;
/** Their tools know what each object was made from. */
const SELF_KEEPING = ["CMakeFiles", "node_modules", "target", "site-packages"];
/** With more names than this, one look at all files is quicker. */
const MOST_NAMED = 100;

export async function removeStaleObjects(copy: string, changes: TreeEntryChange[]): Promise<void> {
  const pathsOf = (entries: TreeEntryChange[]): string[] => entries.map(({ path }) => decode(path));
  const deleted = pathsOf(changes.filter(({ mode }) => mode === ABSENT));
  const altered = pathsOf(changes.filter(({ oldMode }) => oldMode !== ABSENT));
  // A hand-written makefile takes an object for fresh after a change to its flags or, often, to a header, and links
  // one whose source is gone.
  const outdates =
    pathsOf(changes).some((path) => MAKEFILE.test(path) || HEADER.test(path)) ||
    deleted.some((path) => COMPILED_SOURCE.test(path)) ||
    (await isAnyIncluded(copy, altered));
  const objects = outdates ? await ignoredFiles(copy, ["*.o", "*.lo"]) : [];
  for (const path of [...objects, ...(await orphansOf(copy, deleted))])
    rmSync(onDisk(copy, path), { force: true });
}

async function isAnyIncluded(cwd: string, paths: string[]): Promise<boolean> {
  const names = paths.filter((path) => !NEVER_INCLUDED.test(path)).map((path) => basename(path));
  if (names.length === 0) return false;
  const input = names.flatMap((name) => [`/${name}"\n`, `"${name}"\n`, `${name}>\n`]).join("");
  const grep = ["grep", "--no-color", "-hIF", "-f", "-", "--", ...C_FILES];
  return /#\s*(include|embed)/.test(await git({ cwd }, grep, { input, accept: [1] }));
}

/** What was built from deleted sources. Few builds remove it, and an import that was overlooked would still find it. */
async function orphansOf(cwd: string, deleted: string[]): Promise<Bytes[]> {
  const gone = Map.groupBy(
    deleted.filter((path) => TRANSLATED.test(path)),
    stemOf,
  );
  if (gone.size === 0) return [];
  const named = [...gone.keys()].map((stem) => `*${stem.replace(/[*?[\\]/g, "\\$&")}.*`);
  const patterns = gone.size > MOST_NAMED ? ["*"] : named;
  const [built, listed] = await Promise.all([
    ignoredFiles(cwd, patterns),
    git({ cwd }, ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ...patterns]),
  ]);
  const sources = Map.groupBy(splitNul(listed), stemOf);
  return built.filter((file) => {
    const path = decode(file);
    const stem = stemOf(path);
    const lost = gone.get(stem) ?? [];
    const isOutput =
      lost.some((source) => dirname(source) === dirname(path)) || path.split("/").some(isBuildFolder);
    if (lost.length === 0 || !isOutput || !TRANSLATION.test(basename(path).slice(stem.length))) return false;
    const nearness = (paths: string[]): number =>
      Math.max(-1, ...paths.map((source) => sharedEnds(source, path)));
    const staying = (sources.get(stem) ?? []).filter(
      (each) => TRANSLATED.test(each) && existsSync(join(cwd, each)),
    );
    return nearness(lost) > nearness(staying);
  });
}

/** `a.test.ts` and `a.test.d.ts.map` have the same. */
function stemOf(path: string): string {
  return basename(path).replace(/(\.d)?\.[^.]+$(?<!\.map)|(\.d)?\.[^.]+\.map$/, "");
}

/** How many folders two paths have in common, from the top and from the file. A like depth breaks a tie. */
function sharedEnds(a: string, b: string): number {
  const [ours, theirs] = [dirname(a).split("/"), dirname(b).split("/")];
  const common = (other: string[], own: string[]): number => {
    const differs = own.findIndex((name, at) => name !== other[at]);
    return differs < 0 ? own.length : differs;
  };
  const depths = Math.abs(ours.length - theirs.length);
  return common(theirs, ours) + common(theirs.toReversed(), ours.toReversed()) + 1 / (2 + depths);
}

async function ignoredFiles(cwd: string, patterns: string[]): Promise<Bytes[]> {
  const kept = SELF_KEEPING.map((folder) => `:(exclude,glob)**/${folder}/**`);
  const list = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", ...patterns, ...kept];
  return splitNul(await gitBytes({ cwd }, list));
}
