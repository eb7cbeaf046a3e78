// What a person edited among the ignored files that are otherwise left to tools, such as a patch to a dependency.
import type { Stats } from "node:fs";
import { type Bytes, bytePath, bytes, encode } from "../../git/bytes.ts";
import { within, withoutSlash } from "../paths.ts";
import { look, lookIfPossible, namesIn, stampOf } from "./files.ts";
import { isProgram } from "./handiwork.ts";
import { INSTALL_RECORD, isCompiled, isDocument, isToolsOwn, kindOf, type Zone, zoneOf } from "./kinds.ts";
import type { Manifest } from "./manifest.ts";

/** More files than this in one folder, with no pause between them, are an install or a build. */
const MOST_AT_ONCE = 100;
const PAUSE_MS = 1000;

const IN_PACKAGES = /\/(node_modules|site-packages|vendor|deps|third_party|Pods)\//;
const PACKAGES_END = /(node_modules|site-packages|\.bin)\/$/;

interface Edit {
  path: Bytes;
  at: number;
  isLink: boolean;
  /** Whether its folder is older than the visit. An install makes the folders of its packages anew. */
  inOldFolder: boolean;
}

export interface HandEdits {
  edits: Bytes[];
  /** What an install or a build wrote, by the ignored path that it is in. Nothing can rule out an edit among it. */
  bulk: Map<Bytes, Bytes[]>;
  /** Whether a package manager has run. */
  installed: boolean;
}

export type Period = [from: number, to: number];

const isWithin = (time: number, [from, to]: Period): boolean => time >= from && time <= to;

/**
 * For a copy that nobody is known to have entered, where one look at what was brought must do: the dependencies and
 * build output that were edited since it was `ready`, and whatever was added among the `ignored` paths.
 */
export function disturbedPaths(
  copyPath: string,
  ignored: Bytes[],
  manifest: Manifest,
  ready: number,
): Bytes[] {
  const copy = encode(copyPath);
  const isIgnored = within(ignored.map(withoutSlash));
  const found = ignored.map(withoutSlash).filter((path) => !manifest.has(path));
  for (const [path, { kind, stamp }] of manifest) {
    const stats =
      ["dependencies", "build", "folder"].includes(kind) && lookIfPossible(bytes`${copy}/${path}`);
    if (!stats || stats.ctimeMs < ready) continue;
    if (kind !== "folder" && stampOf(stats) !== stamp) found.push(path);
    if (kind !== "folder" || !stats.isDirectory() || !(stats.mode & 0o400) || !isIgnored(path)) continue;
    const inside = namesIn(bytes`${copy}/${path}`).map((name) => bytes`${path}/${name}`);
    found.push(...inside.filter((each) => !manifest.has(each)));
  }
  return found;
}

/** What an agent patched in the packages that were brought, unless it had a package manager at them. */
export function patchedByAgent(copy: string, disturbed: Bytes[], turn: Period, manifest: Manifest): Bytes[] {
  const packages = disturbed.filter((path) => bytes`/${path}/`.match(IN_PACKAGES));
  const { edits, bulk, installed } = findHandEdits(copy, packages, { manifest, during: turn, output: [] });
  if (bulk.size > 0 || installed) return [];
  // A package that the checkout no longer has is not in the manifest either, but a file that was edited in it is.
  const isInPackage = (path: Bytes): boolean =>
    manifest.has(path) ||
    (manifest.has(bytePath.dirname(path)) && !bytes`${bytePath.dirname(path)}/`.match(PACKAGES_END));
  return edits.length > MOST_AT_ONCE ? [] : edits.filter(isInPackage);
}

/**
 * The files at or below the `ignored` paths that were written `during` that time. In the periods of `output`
 * a command was at work, so only a change to a dependency that was brought counts.
 */
export function findHandEdits(
  copyPath: string,
  ignored: Bytes[],
  { manifest, during, output }: { manifest: Manifest; during: Period; output: Period[] },
): HandEdits {
  const copy = encode(copyPath);
  const isEdit = (path: Bytes, zone: Zone, stats: Stats): boolean => {
    const brought = manifest.get(path);
    const kind = brought?.kind ?? kindOf(path, zone, stats);
    if (kind === "cache" || brought?.stamp === stampOf(stats)) return false;
    const isOutput = output.some((period) => isWithin(stats.ctimeMs, period));
    if (
      isOutput
        ? brought?.kind !== "dependencies"
        : zone === "toolBuild" && !brought && isToolsOwn(path) && !isNote(path)
    )
      return false;
    return !isCompiled(path) && !isProgram(bytes`${copy}/${path}`, stats);
  };
  const visit = (path: Bytes, outer: Zone, inOldFolder: boolean): Edit[] => {
    try {
      const stats = look(bytes`${copy}/${path}`);
      if (!stats?.isDirectory())
        return stats && isWithin(stats.ctimeMs, during) && isEdit(path, outer, stats)
          ? [{ path, at: stats.ctimeMs, isLink: stats.isSymbolicLink(), inOldFolder }]
          : [];
      const names = namesIn(bytes`${copy}/${path}`);
      const zone = zoneOf(path, names, outer);
      return zone === "cache"
        ? []
        : names.flatMap((name) => visit(bytes`${path}/${name}`, zone, stats.birthtimeMs < during[0]));
    } catch {
      // What we cannot read, the user's editor could not either.
      return [];
    }
  };
  const found: HandEdits = { edits: [], bulk: new Map(), installed: false };
  for (const top of ignored.map(withoutSlash)) {
    const written = visit(top, "unknown", true);
    const edits = new Set(
      bursts(written).flatMap((burst) => (burst.length > MOST_AT_ONCE ? strays(burst, manifest) : burst)),
    );
    const bulk = written.filter((edit) => !edits.has(edit)).map(({ path }) => path);
    for (const { path } of edits) if (!path.match(INSTALL_RECORD)) found.edits.push(path);
    found.installed ||= written.some(({ path }) => path.match(INSTALL_RECORD));
    if (bulk.length > 0) found.bulk.set(top, bulk);
  }
  return found;
}

function isNote(path: Bytes): boolean {
  return isDocument(path) && !path.includes("/CMakeFiles/");
}

/** The files of a burst that came after the install was over, or that are in a package which it left alone. */
function strays(burst: Edit[], manifest: Manifest): Edit[] {
  const end = burst.findLast(({ path }) => path.match(INSTALL_RECORD))?.at ?? Infinity;
  const files = burst.filter(({ path, isLink }) => !isLink && !path.match(INSTALL_RECORD));
  const groups = [files.filter(({ at }) => at > end), files.filter(({ inOldFolder }) => inOldFolder)];
  // With no package manager at work, a search and replace may have rewritten any number.
  const isRewritten = ({ path, inOldFolder }: Edit): boolean =>
    inOldFolder && manifest.has(path) && !isToolsOwn(path);
  const rewritten = end === Infinity ? files.filter(isRewritten) : [];
  return [...groups.filter(({ length }) => length <= MOST_AT_ONCE).flat(), ...rewritten];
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
