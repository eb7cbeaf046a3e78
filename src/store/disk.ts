import { lstatSync, readdirSync, statfsSync } from "node:fs";
import { stateHome } from "./paths.ts";

const BLOCK_BYTES = 512;
/** What caches must leave free: this share of the disk, up to this many bytes. */
const RESERVE = { share: 0.1, most: 5 * 1024 ** 3 };

/** As `du` counts, so a clone weighs as much as its original. What is missing or unreadable weighs nothing. */
export function diskUsage(path: string | Buffer): number {
  try {
    const stats = lstatSync(path);
    const own = stats.blocks * BLOCK_BYTES;
    if (!stats.isDirectory()) return own;
    const folder = Buffer.concat([Buffer.from(path), Buffer.from("/")]);
    return readdirSync(path, "buffer").reduce(
      (sum, name) => sum + diskUsage(Buffer.concat([folder, name])),
      own,
    );
  } catch {
    return 0;
  }
}

/** Whether writing `bytes` more would leave claudor's disk nearly full. */
export function isDiskShort(bytes = 0): boolean {
  const { bsize, blocks, bavail } = statfsSync(stateHome());
  return bavail * bsize - bytes < Math.min(blocks * bsize * RESERVE.share, RESERVE.most);
}
