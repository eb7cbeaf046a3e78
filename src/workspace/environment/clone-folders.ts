// Where the file system clones, a large folder is cloned whole, and then rid of what a copy must not get as it is.
import { chmodSync, constants, copyFileSync, mkdirSync, readlinkSync, rmSync, type Stats } from "node:fs";
import { join } from "node:path";
import { type Bytes, bytePath, bytes, decode, encode, latin1, toBuffer } from "../../git/bytes.ts";
import { isSameTime } from "../../git/index-file.ts";
import { childEnv } from "../../process/child-env.ts";
import { realPath } from "../move-path.ts";
import { isInside, statInTree } from "../paths.ts";
import type { Destination } from "./bringing/destination.ts";
import { breather, look, namesIn, raw, removeAll, stampOf } from "./files.ts";
import type { Supply } from "./hand-over.ts";
import type { Entry } from "./last-survey.ts";
import { broughtFolder, type Manifest } from "./manifest.ts";
import type { Mover } from "./moving/move-file.ts";

/** With fewer, starting a program for the folder takes longer than cloning each file. */
export const FILES_TO_CLONE_WHOLE = 200;

/** `folder` is on the disk that the clone would go to. */
export function canClone(source: Bytes, folder: string): boolean {
  const trial = join(folder, "clone-trial");
  try {
    copyFileSync(raw(source), trial, constants.COPYFILE_FICLONE_FORCE);
    return true;
  } catch {
    return false;
  } finally {
    rmSync(trial, { force: true });
  }
}

/** The large folders that the copy lacks altogether, each with what is wanted in it. */
export function wholeFolders(lacking: Entry[], { path: copy, folder }: Destination): Map<Entry, Entry[]> {
  const [contents, tops] = [new Map<Entry, Entry[]>(), new Map<Bytes, Entry>()];
  const ours = encode(realPath(folder));
  for (const entry of lacking) {
    const { path, source, stats } = entry;
    const top = tops.get(bytePath.dirname(path));
    if (top) contents.get(top)?.push(entry);
    if (!stats.isDirectory() || (!top && (statInTree(copy, path) || isInside(source, ours)))) continue;
    tops.set(path, top ?? entry);
    if (!top) contents.set(entry, []);
  }
  return new Map([...contents].filter(([, inner]) => inner.length >= FILES_TO_CLONE_WHOLE));
}

/**
 * Clones each folder to its path below `root`. It comes with the entries that are wanted in it, and whichever of
 * those the clone cannot stand for are left to be copied singly.
 */
export async function cloneFolders(
  folders: Map<Entry, Entry[]>,
  root: Bytes,
  { mover, signal }: { mover: Mover; signal: AbortSignal },
): Promise<Supply> {
  const manifest: Manifest = new Map();
  const breathe = breather(signal);
  const keep = async (path: Bytes, wanted: Map<Bytes, Entry>, plain: Set<Entry>): Promise<void> => {
    const [entry, clone] = [wanted.get(path), bytes`${root}/${path}`];
    const stats = look(clone);
    if (entry?.stats.isDirectory() && stats?.isDirectory()) {
      await breathe();
      const mode = stats.mode | 0o700;
      if (mode !== stats.mode) chmodSync(raw(clone), mode & 0o7777);
      manifest.set(path, broughtFolder(mode));
      for (const name of namesIn(clone)) await keep(bytes`${path}/${name}`, wanted, plain);
    } else if (entry && stats && plain.has(entry) && isCloneOf(entry, clone, stats))
      manifest.set(path, mover.record(entry, stampOf(stats)));
    else removeAll(clone);
  };

  for (const [top, inner] of folders) {
    const parent = bytePath.dirname(top.path);
    mkdirSync(raw(bytes`${root}/${parent}`), { recursive: true });
    const cloned = cloneFolder(top.source, bytes`${root}/${top.path}`, signal);
    const plain = new Set<Entry>();
    try {
      for (const entry of inner) {
        await breathe();
        if (entry.link || (entry.stats.isFile() && (await mover.isPlain(entry)))) plain.add(entry);
      }
    } finally {
      await cloned;
    }
    await keep(top.path, new Map([top, ...inner].map((entry) => [entry.path, entry])), plain);
    for (let path = parent; path !== bytes`.`; path = bytePath.dirname(path))
      manifest.set(path, broughtFolder(look(bytes`${root}/${path}`)?.mode ?? 0));
  }
  return { root, manifest };
}

function isCloneOf({ link, stats: original }: Entry, clone: Bytes, stats: Stats): boolean {
  if (link) return stats.isSymbolicLink() && readlinkSync(raw(clone), "latin1") === latin1(link);
  return stats.isFile() && stats.size === original.size && isSameTime(stats.mtimeMs, original.mtimeMs);
}

/** What it fails to clone is simply not there. Linux has no call for a whole folder. */
async function cloneFolder(source: Bytes, target: Bytes, signal: AbortSignal): Promise<void> {
  try {
    if (process.platform === "darwin") {
      const { dlopen } = await import("bun:ffi");
      const { symbols } = dlopen("/usr/lib/libSystem.B.dylib", {
        clonefile: { args: ["ptr", "ptr", "u32"], returns: "i32" },
      });
      symbols.clonefile(toBuffer(bytes`${source}\0`), toBuffer(bytes`${target}\0`), 0);
    } else {
      const flags = ["-RPT", "--reflink=always", "--preserve=mode,timestamps", "--"];
      await Bun.spawn(["cp", ...flags, decode(source), decode(target)], {
        env: childEnv(),
        stdio: ["ignore", "ignore", "ignore"],
        signal,
      }).exited;
    }
  } catch {
    // The files are copied singly, which reports what is really wrong.
  }
}
