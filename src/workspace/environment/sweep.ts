// Makes a used copy as good as new, for a proof or for the next job. What is removed here, a fill brings again.
import { chmodSync, existsSync, mkdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { bytePath, bytes, encode, fromLatin1, latin1 } from "../../git/bytes.ts";
import { writePrivate } from "../../store/files.ts";
import { packTable, readTable } from "../../store/table.ts";
import { parentsOf } from "../paths.ts";
import { defaultFolderMode, look, lookIfPossible, namesIn, raw, removeAll } from "./files.ts";
import { MANIFEST, type Manifest, readManifest, saveManifest } from "./manifest.ts";
import { type Stock, takeStock } from "./stock.ts";

interface Place {
  path: string;
  folder: string;
}

/** claudor's index, which holds the tree that the copy was last filled with. */
export const INDEX = "work.index";

/**
 * Leaves a real folder at the copy's path, with no `.git` in it. A command can also write to `..`. The links to the
 * checkout's neighbours there are made again for each one.
 */
export function clearWayTo(place: Place): void {
  const [folder, copy] = [encode(folderAsInPath(place)), encode(place.path)];
  for (const step of [...parentsOf(copy), copy].filter((path) => path.length > folder.length)) {
    const parent = bytePath.dirname(step);
    if (parent !== folder) {
      chmodSync(raw(parent), 0o755);
      for (const name of namesIn(parent))
        if (name !== bytePath.basename(step)) removeAll(bytes`${parent}/${name}`);
    }
    if (look(step)?.isDirectory()) continue;
    removeAll(step);
    break;
  }
  mkdirSync(place.path, { recursive: true });
  chmodSync(place.path, defaultFolderMode(place.folder));
  removeAll(bytes`${copy}/.git`);
  // A git that was killed in an earlier fill leaves this.
  rmSync(join(place.folder, `${INDEX}.lock`), { force: true });
}

/** A copy's path may be the real one while its folder's goes through a link. Nothing above that folder is ours. */
function folderAsInPath({ folder, path }: Place): string {
  mkdirSync(folder, { recursive: true });
  const found = [folder, realpathSync.native(folder)].find((each) => path.startsWith(`${each}/`));
  if (!found) throw new Error(`The copy ${path} is not inside ${folder}.`);
  return found;
}

/**
 * Removes all that is not as we left it, but for a `.git` made since `clearWayTo`. The index must be one that no job's
 * files have gone into.
 */
export async function sweep(place: Place, signal: AbortSignal): Promise<Stock> {
  const copy = encode(place.path);
  const stock = await takeStock(place, {
    signal,
    restoreModes: true,
    tracked: { index: join(place.folder, INDEX), folderMode: defaultFolderMode(place.folder) },
  });
  for (const path of stock.foreign) if (path !== bytes`.git`) removeAll(bytes`${copy}/${path}`);
  return stock;
}

/** What `recheck` looks at. It is as old as the sweep. */
export const SWEPT = "swept.table";

/** For a copy that will lie out of every job's reach until it is filled. */
export async function sweepAhead(place: Place, signal: AbortSignal): Promise<void> {
  clearWayTo(place);
  const { intact, folders } = await sweep(place, signal);
  if (existsSync(join(place.folder, MANIFEST))) saveManifest(place.folder, intact);
  // The top's own change time goes when it is renamed.
  const texts = [...namesIn(encode(place.path)), ...folders].map(latin1);
  writePrivate(join(place.folder, SWEPT), packTable({ texts, numbers: [] }));
}

/**
 * In place of a second sweep. Only something that frees disk space can have been there since `sweepAhead`, and a
 * folder's change time shows that. Returns the part of the manifest that still holds.
 */
export async function recheck(place: Place, signal: AbortSignal): Promise<Manifest> {
  const [copy, file] = [encode(place.path), join(place.folder, SWEPT)];
  const sweptAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const isUndisturbed = readTable(file)?.texts.every((path) => {
    const stats = lookIfPossible(bytes`${copy}/${fromLatin1(path)}`);
    return !!stats && stats.ctimeMs <= sweptAt;
  });
  rmSync(file, { force: true });
  return isUndisturbed ? readManifest(place.folder) : (await sweep(place, signal)).intact;
}
