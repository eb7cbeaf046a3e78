// One stat walk over a copy, which tells what is still as we left it. Only a stamp vouches for a file, so it makes
// no difference what has run in the copy, or where an earlier fill was killed.
import { chmodSync, readdirSync, type Stats } from "node:fs";
import { type Bytes, bytes, fromLatin1, NO_BYTES } from "../../git/bytes.ts";
import { breather, look, raw, stampOf } from "./files.ts";
import type { Manifest } from "./manifest.ts";

export interface Stock {
  /** The part of the manifest that still holds. */
  intact: Manifest;
  /** The outermost paths that nothing vouches for. */
  foreign: Bytes[];
}

export interface StockOptions {
  signal: AbortSignal;
  /** Sets a folder's mode back and goes on inside, where it would be foreign otherwise. */
  restoreModes?: boolean;
  /** Without this, tracked files are foreign. */
  tracked?: {
    folderMode(path: Bytes): number | undefined;
    isIntact(path: Bytes, stats: Stats): boolean;
  };
}

export async function takeStock(
  copy: Bytes,
  manifest: Manifest,
  { signal, restoreModes, tracked }: StockOptions,
): Promise<Stock> {
  const intact: Manifest = new Map();
  const foreign: Bytes[] = [];
  const breathe = breather(signal);
  const folders = [NO_BYTES];
  for (const folder of folders) {
    await breathe();
    for (const name of readdirSync(raw(bytes`${copy}/${folder}`), "latin1")) {
      const path = bytes`${folder}${fromLatin1(name)}`;
      const brought = manifest.get(path);
      const stats = (brought || tracked) && look(bytes`${copy}/${path}`);
      if (stats?.isDirectory()) {
        const mode = brought?.kind === "folder" ? Number(brought.stamp) : tracked?.folderMode(path);
        const isOurs = mode !== undefined && (restoreModes || ((stats.mode ^ mode) & 0o7777) === 0);
        if (isOurs && (stats.mode ^ mode) & 0o7777) chmodSync(raw(bytes`${copy}/${path}`), mode & 0o7777);
        if (isOurs && brought?.kind === "folder") intact.set(path, brought);
        if (isOurs) folders.push(bytes`${path}/`);
        else foreign.push(path);
      } else if (stats && brought?.stamp === stampOf(stats)) intact.set(path, brought);
      else if (!stats || !tracked?.isIntact(path, stats)) foreign.push(path);
    }
  }
  if (intact.size < manifest.size)
    for (const [path, brought] of manifest) if (brought.stamp === "") intact.set(path, brought);
  return { intact, foreign };
}
