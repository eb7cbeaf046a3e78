// Makes a used copy as good as new, for a proof or for the next job. What is removed here, a fill brings again.
import { chmodSync, mkdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { bytePath, bytes, encode } from "../git/bytes.ts";
import { defaultFolderMode, look, namesIn, raw, removeAll } from "./environment/files.ts";
import { MANIFEST, type Manifest, readManifest } from "./environment/manifest.ts";
import { takeStock } from "./environment/stock.ts";
import { parentsOf } from "./paths.ts";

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
 * Removes all that is not as we left it, but for a `.git` made since `clearWayTo`. Returns the part of the manifest
 * that still holds. The index must be one that no job's files have gone into.
 */
export async function sweep(place: Place, signal: AbortSignal): Promise<Manifest> {
  const copy = encode(place.path);
  const { intact, foreign } = await takeStock(place, {
    signal,
    restoreModes: true,
    tracked: { index: join(place.folder, INDEX), folderMode: defaultFolderMode(place.folder) },
  });
  for (const path of foreign) if (path !== bytes`.git`) removeAll(bytes`${copy}/${path}`);
  return intact;
}

/**
 * For a copy that has lain out of every job's reach since its sweep, which saved the manifest. Only something that
 * frees disk space can have been there, and a folder's change time shows that. Git looks at the tracked files anyway.
 */
export async function recheck(place: Place, signal: AbortSignal): Promise<Manifest> {
  const [copy, manifest] = [encode(place.path), readManifest(place.folder)];
  const sweptAt = statSync(join(place.folder, MANIFEST), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const isUndisturbed = manifest.entries().every(([path, { kind }]) => {
    if (kind !== "folder" && path.includes("/")) return true;
    const stats = look(bytes`${copy}/${path}`);
    return !!stats && stats.ctimeMs <= sweptAt;
  });
  if (isUndisturbed) return manifest;
  const { intact, foreign } = await takeStock(place, { signal, restoreModes: true });
  for (const path of foreign) if (manifest.has(path)) removeAll(bytes`${copy}/${path}`);
  return intact;
}
