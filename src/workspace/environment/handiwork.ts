// Tells the ignored files that a job made from those that its builds, installs and tests would make again.
import { closeSync, openSync, readSync, type Stats } from "node:fs";
import { type Bytes, bytePath, bytes, encode } from "../../git/bytes.ts";
import { isInside } from "../paths.ts";
import { look, namesIn, raw, stampOf } from "./files.ts";
import { isCompiled, isDocument, isVendorFolder, kindOf, type Zone, zoneOf } from "./kinds.ts";
import type { Manifest } from "./manifest.ts";
import { isNativeCode } from "./moving/native-code.ts";

export interface HandiworkOptions {
  manifest: Manifest;
  /** Whether a file that was not brought is the job's, and not its setup's. */
  isNew(path: Bytes, stats: Stats): boolean;
}

const BUNDLED = /\.([cm]?js|d\.[cm]?ts|css|html)$/;
/** A rule such as `lib/` often hides hand-written files too. There, a few rewritten ones are edits, and not a build. */
const OFTEN_WRITTEN = /(^|\/)(libs?|bin|pkg|types|typings)$|\/src\/(.*\/)?build$|^src\/(.*\/)?build$/;
const NEVER_BUILT = /\.(md|rst|org|csv|tsv|sql|ipynb|patch|diff|sh)$/;
const FIXTURES = /(^|\/)(_*fixtures?_*|_*tests?_*|testdata)\/(.*\/)?node_modules$/;
const MOST_EDITED = 20;
const isTools = (zone: Zone): boolean => zone === "dependencies" || zone === "toolBuild" || zone === "cache";

/** The paths to keep, at or below the `ignored` ones. A folder that was not brought is kept whole. */
export function findHandiwork(
  copyPath: string,
  ignored: Bytes[],
  { manifest, isNew }: HandiworkOptions,
): Bytes[] {
  const copy = encode(copyPath);
  const isRewritten = (path: Bytes): boolean => {
    const [entry, stats] = [manifest.get(path), look(bytes`${copy}/${path}`)];
    return !!entry && entry.kind !== "folder" && (stats ? stampOf(stats) : 0) !== entry.stamp;
  };
  const isOutput = (path: Bytes): boolean => {
    const stats = look(bytes`${copy}/${path}`);
    return !!path.match(BUNDLED) || isCompiled(path) || (!!stats && isProgram(bytes`${copy}/${path}`, stats));
  };
  let rewritten: Bytes[] | undefined;
  const wasRebuilt = (folder: Bytes): boolean => {
    rewritten ??= [...manifest].flatMap(([path, { kind }]) =>
      kind === "build" && isRewritten(path) ? [path] : [],
    );
    const inside = rewritten.filter((path) => isInside(folder, path) && isOutput(path));
    if (!manifest.has(folder) || inside.length === 0) return false;
    return (
      !folder.match(OFTEN_WRITTEN) ||
      inside.length > MOST_EDITED ||
      inside.some((path) => isCompiled(path) || path.match(/\.d\.[cm]?ts$/))
    );
  };

  const isNewDocument = (path: Bytes): boolean => {
    const stats = isDocument(path) && !manifest.has(path) && look(bytes`${copy}/${path}`);
    return !!stats && !path.match(/(-info|CMakeFiles)\//) && isNew(path, stats);
  };

  const visit = (path: Bytes, outer: Zone, rebuilt: boolean): Bytes[] => {
    const stats = look(bytes`${copy}/${path}`);
    if (!stats) return [];
    if (!stats.isDirectory()) {
      const kind = manifest.get(path)?.kind ?? kindOf(path, outer, stats);
      if (isTools(outer) || kind === "cache" || isCompiled(path)) return [];
      if (manifest.has(path)) {
        const mayBeEdited =
          kind !== "build" || (outer === "build" && (!rebuilt || !!path.match(NEVER_BUILT)));
        return mayBeEdited && isRewritten(path) && !isProgram(bytes`${copy}/${path}`, stats) ? [path] : [];
      }
      const isMadeAgain = (rebuilt && !!path.match(BUNDLED)) || isProgram(bytes`${copy}/${path}`, stats);
      return isNew(path, stats) && !isMadeAgain ? [path] : [];
    }
    try {
      const names = namesIn(bytes`${copy}/${path}`);
      const zone = isVendorFolder(path) ? outer : zoneOf(path, names, outer);
      if (zone === "toolBuild") return names.map((name) => bytes`${path}/${name}`).filter(isNewDocument);
      const isInstalled = names.some((name) => name.startsWith("."));
      if (path.match(FIXTURES) && !manifest.has(path) && !isInstalled && isNew(path, stats))
        return [bytes`${path}/`];
      if (isTools(zone)) return [];
      const inRebuilt = rebuilt || (zone === "build" && outer !== "build" && wasRebuilt(path));
      const find = (name: Bytes): Bytes[] => visit(bytes`${path}/${name}`, zone, inRebuilt);
      if (manifest.has(path)) return names.flatMap(find);
      return names.some((name) => find(name).length > 0) ? [bytes`${path}/`] : [];
    } catch {
      // What cannot be read is kept.
      return [bytes`${path}/`];
    }
  };

  // Git lists the content of a folder that has its own `.gitignore`, as those of many tools do.
  const selfIgnoring = new Set(ignored.filter((path) => path.endsWith("/.gitignore")).map(bytePath.dirname));
  return ignored.flatMap((listed) => {
    const path = listed.replace(/\/$/, "");
    const parent = bytePath.dirname(path);
    const isOwned = selfIgnoring.has(parent) || parent.endsWith("__pycache__");
    return visit(
      path,
      isOwned ? zoneOf(parent, namesIn(bytes`${copy}/${parent}`), "unknown") : "unknown",
      false,
    );
  });
}

export function isProgram(file: Bytes, stats: Stats): boolean {
  if (!stats.isFile() || (stats.mode & 0o500) !== 0o500) return false;
  const [descriptor, head] = [openSync(raw(file), "r"), Buffer.alloc(8)];
  try {
    readSync(descriptor, head);
    return isNativeCode(head);
  } finally {
    closeSync(descriptor);
  }
}
