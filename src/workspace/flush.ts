// What is written stays in memory for up to half a minute, and reaches the disk in no fixed order.
import { constants, lstatSync } from "node:fs";
import { open } from "node:fs/promises";
import { type Bytes, decode, toBuffer } from "../git/bytes.ts";
import { childEnv } from "../process/child-env.ts";

/** Past this, one flush of a whole file system is quicker, though it waits for other programs' writes too. */
const MOST_ONE_BY_ONE = 128;

/** Returns once these files and folders outlast a power cut. `disks` has a folder on each of their file systems. */
export async function flush(paths: Bytes[], disks: Bytes[]): Promise<void> {
  if (flushesDisks(paths.length) && (await flushDisks(disks))) return;
  for (let at = 0; at < paths.length; at += MOST_ONE_BY_ONE)
    await Promise.all(paths.slice(at, at + MOST_ONE_BY_ONE).map(flushOne));
}

/** Whether a flush of this many paths takes in all else on their disks. */
export function flushesDisks(count: number): boolean {
  // Elsewhere no program flushes one file system, and `fsync` does not wait for the drive.
  return count > MOST_ONE_BY_ONE && process.platform === "linux" && !!Bun.which("sync");
}

/** False if that fails, so that the files themselves tell of a fault. */
async function flushDisks(folders: Bytes[]): Promise<boolean> {
  const byDevice = new Map(folders.map((folder) => [lstatSync(toBuffer(folder)).dev, decode(folder)]));
  const child = Bun.spawn(["sync", "-f", ...byDevice.values()], {
    env: childEnv(),
    stdio: ["ignore", "ignore", "ignore"],
  });
  return (await child.exited) === 0;
}

async function flushOne(path: Bytes): Promise<void> {
  try {
    await using file = await open(toBuffer(path), constants.O_NOFOLLOW | constants.O_NONBLOCK);
    await file.sync();
  } catch (error) {
    // What is gone, a link, and a folder on some shared disks have nothing to flush.
    if (/^(EIO|ENOSPC|EDQUOT)$/.test((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}
