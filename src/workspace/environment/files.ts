import { chmodSync, lstatSync, readdirSync, realpathSync, rmSync, type Stats } from "node:fs";
import { join } from "node:path";
import { type Bytes, bytes, fromLatin1, latin1, toBuffer } from "../../git/bytes.ts";
import { cacheFolder } from "../../store/paths.ts";

/** What the file system takes for an absolute path. */
export function raw(path: Bytes): string | Buffer {
  return /[\x80-\xff]/.test(latin1(path)) ? toBuffer(path) : latin1(path);
}

export function look(path: Bytes): Stats | undefined {
  return lstatSync(raw(path), { throwIfNoEntry: false });
}

/** For a caller that falls back on a slower way, which meets the same error and knows what it means. */
export function lookIfPossible(path: Bytes): Stats | undefined {
  try {
    return look(path);
  } catch {
    return undefined;
  }
}

export function namesIn(folder: Bytes): Bytes[] {
  return readdirSync(raw(folder), "latin1").sort().map(fromLatin1);
}

/** Undefined for a path that leads nowhere. */
export function realPath(path: Bytes): Bytes | undefined {
  try {
    return fromLatin1(realpathSync.native(raw(path), "latin1"));
  } catch {
    return undefined;
  }
}

export function hashOf(content: string | Float64Array): number {
  return Number(Bun.hash(content));
}

const stamped = new Float64Array(5);

/** Differs after any write, rename or change of mode, since no program can set the change time. */
export function stampOf(
  stats: Pick<Stats, "ino" | "size" | "mode" | "mtimeMs" | "ctimeMs">,
  ctimeMs = stats.ctimeMs,
): number {
  stamped[0] = stats.ino;
  stamped[1] = stats.size;
  stamped[2] = stats.mode;
  stamped[3] = stats.mtimeMs;
  stamped[4] = ctimeMs;
  return hashOf(stamped);
}

/** For a file of the checkout. An install in any other project gives those that pnpm and uv share a new change time. */
export function sourceStampOf(stats: Stats): number {
  return stampOf(stats, stats.nlink > 1 && !stats.isDirectory() ? 0 : stats.ctimeMs);
}

/** A file written within a tick of the clock may be written again with no change to its stamp. */
export function isSettled({ ctimeMs }: Stats, now: number): boolean {
  const tickMs = ctimeMs % 1000 === 0 ? 2000 : 20;
  return ctimeMs < now - tickMs;
}

/** Where something that was found out about the ignored files of the checkout at `root` is cached. */
export function findingsFile(root: Bytes, name: string): string {
  return join(cacheFolder(), "relocation", `${Bun.hash(latin1(root)).toString(36)}-${name}`);
}

/** The mode of a folder that git makes somewhere below `parent`. */
export function defaultFolderMode(parent: string): number {
  const setGroupId = 0o2000;
  return (0o777 & ~process.umask()) | (lstatSync(parent).mode & setGroupId);
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException).code ?? "");
}

/** Removes a file or a folder, also one that holds read-only folders. Follows no link. */
export function removeAll(path: Bytes): void {
  try {
    rmSync(raw(path), { recursive: true, force: true });
  } catch (error) {
    if (!look(path)?.isDirectory()) throw error;
    chmodSync(raw(path), 0o700);
    for (const name of namesIn(path)) removeAll(bytes`${path}/${name}`);
    rmSync(raw(path), { recursive: true, force: true });
  }
}

const STEP = 100;

/** A function to await in a long synchronous walk, which lets a cancel through now and then. */
export function breather(signal: AbortSignal): () => Promise<void> {
  let last = performance.now();
  return async () => {
    if (performance.now() - last > 4) {
      await new Promise(setImmediate);
      last = performance.now();
    }
    signal.throwIfAborted();
  };
}

/** Calls `visit` for each item, also for those that it adds, with a breather now and then. */
export async function inSteps<Item>(
  items: Item[],
  signal: AbortSignal,
  visit: (item: Item, at: number) => void,
): Promise<void> {
  const breathe = breather(signal);
  let at = 0;
  const step = (): void => {
    for (const end = at + STEP; at < end && at < items.length; at++) visit(items[at] as Item, at);
  };
  while (at < items.length) {
    await breathe();
    step();
  }
}
