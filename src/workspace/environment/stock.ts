// One stat walk over a copy, which tells what is still as we left it. Only a stamp vouches for a file, so it makes
// no difference what has run in the copy, or where an earlier fill was killed.
import { chmodSync, readdirSync, rmSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { type Bytes, bytePath, bytes, encode, fromLatin1, latin1, NO_BYTES } from "../../git/bytes.ts";
import {
  isAsRecorded,
  pathAt,
  readIndexFile,
  withUnknownContent,
  writeIndexFile,
} from "../../git/index-file.ts";
import { parentsOf } from "../paths.ts";
import { inSteps, look, raw, stampOf } from "./files.ts";
import { type Brought, contentsStamp, MANIFEST, type Manifest, readManifest } from "./manifest.ts";
import { onThread } from "./thread.ts";

export interface Stock {
  /** The part of the manifest that still holds. */
  intact: Manifest;
  /** The outermost paths that nothing vouches for. */
  foreign: Bytes[];
  /** The rest of the manifest. */
  lost: Bytes[];
  /** The folders that are ours, but for the top, each with a slash. */
  folders: Bytes[];
}

export interface StockOptions {
  signal: AbortSignal;
  /** Sets a folder's mode back and goes on inside, where it would be foreign otherwise. */
  restoreModes?: boolean;
  /** Without this, tracked files are foreign. The index is told which are not intact, or is removed if it cannot be read. */
  tracked?: { index: string; folderMode: number };
}

interface Place {
  path: string;
  /** Where its manifest is. */
  folder: string;
}

type Findings = Omit<Stock, "intact">;
type Question = { place: Place; options: Omit<StockOptions, "signal"> };

/** With a smaller manifest and index, of some 3,000 files, starting a thread takes longer than it saves. */
const BYTES_FOR_A_THREAD = 250_000;

/** A large copy is walked on a thread of its own, since this one has the checkout to walk meanwhile. */
export async function takeStock({ path, folder }: Place, options: StockOptions): Promise<Stock> {
  const sizeOf = (file?: string): number => (file && statSync(file, { throwIfNoEntry: false })?.size) || 0;
  const isLarge = sizeOf(join(folder, MANIFEST)) + sizeOf(options.tracked?.index) > BYTES_FOR_A_THREAD;
  const { signal, ...rest } = options;
  const question: Question = { place: { path, folder }, options: rest };
  const elsewhere = isLarge && onThread<Findings>("walk", question, signal);
  const intact = readManifest(folder);
  const findings = await (elsewhere || walk(encode(path), intact, options));
  for (const each of findings.lost) intact.delete(each);
  return { ...findings, intact };
}

export function walkAlone({ place, options }: Question): Promise<Findings> {
  return walk(encode(place.path), readManifest(place.folder), {
    ...options,
    signal: new AbortController().signal,
  });
}

async function walk(copy: Bytes, manifest: Manifest, options: StockOptions): Promise<Findings> {
  const { signal, restoreModes } = options;
  const tracked = options.tracked && trackedTests(options.tracked);
  const intact: Brought[] = [];
  const foreign: Bytes[] = [];
  const listed = byFolder(manifest);
  /** Each with the paths in it, where those are known. */
  const folders: [Bytes, Bytes[]?][] = [[NO_BYTES]];
  const visit = (path: Bytes): void => {
    const brought = manifest.get(path);
    const stats = (brought || tracked) && look(bytes`${copy}/${path}`);
    if (stats?.isDirectory()) {
      const mode = brought?.kind === "folder" ? brought.stamp : tracked?.folderMode(path);
      const isOurs = mode !== undefined && (restoreModes || ((stats.mode ^ mode) & 0o7777) === 0);
      if (!isOurs) return void foreign.push(path);
      if ((stats.mode ^ mode) & 0o7777) chmodSync(raw(bytes`${copy}/${path}`), mode & 0o7777);
      if (brought?.kind === "folder") intact.push(brought);
      const [folder, inner] = [bytes`${path}/`, listed.get(path) ?? []];
      folders.push([folder, brought?.from === contentsStamp(stats, inner.length) ? inner : undefined]);
    } else if (stats && brought && brought.stamp === stampOf(stats)) intact.push(brought);
    else if (!stats || !tracked?.isIntact(path, stats)) foreign.push(path);
  };
  const list = (folder: Bytes): Bytes[] =>
    readdirSync(raw(bytes`${copy}/${folder}`), "latin1").map((name) => bytes`${folder}${fromLatin1(name)}`);
  await inSteps(folders, signal, ([folder, known]) => (known ?? list(folder)).forEach(visit));
  const lost: Bytes[] = [];
  if (intact.length < manifest.size) {
    const seen = new Set(intact);
    for (const [path, brought] of manifest) if (brought.stamp && !seen.has(brought)) lost.push(path);
  }
  tracked?.forgetTheRest();
  return { lost, foreign, folders: folders.slice(1).map(([folder]) => folder) };
}

/** The paths of what was written, by their folder. */
function byFolder(manifest: Manifest): Map<Bytes, Bytes[]> {
  const written: Bytes[] = [];
  manifest.forEach(({ stamp }, path) => void (stamp && written.push(path)));
  return Map.groupBy(written, (path) => path.slice(0, Math.max(latin1(path).lastIndexOf("/"), 0)));
}

function trackedTests({ index: file, folderMode }: NonNullable<StockOptions["tracked"]>) {
  const index = readIndexFile(file);
  if (!index) rmSync(file, { force: true });
  const unseen = new Map(index?.entries.map((at) => [pathAt(index, at), at]));
  const folders = new Set<Bytes>();
  for (const path of unseen.keys()) {
    if (!folders.has(bytePath.dirname(path))) for (const parent of parentsOf(path)) folders.add(parent);
  }
  return {
    folderMode: (path: Bytes) => (folders.has(path) ? folderMode : undefined),
    isIntact(path: Bytes, stats: Stats): boolean {
      const at = unseen.get(path);
      return !!index && at !== undefined && isAsRecorded(index, at, stats) && unseen.delete(path);
    },
    forgetTheRest(): void {
      if (index && unseen.size > 0) writeIndexFile(file, withUnknownContent(index, [...unseen.values()]));
    },
  };
}
