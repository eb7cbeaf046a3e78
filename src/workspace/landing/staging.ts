// A rename cannot leave its mount, so files wait inside the checkout: in one staging folder at its top, and in one
// more for each mounted subfolder that a change touches.
import {
  copyFileSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import {
  type Bytes,
  bytes,
  fromLatin1,
  joinNul,
  NO_BYTES,
  onDisk,
  splitNul,
  toBuffer,
} from "../../git/bytes.ts";
import type { TreeEntryChange } from "../changes.ts";
import { hasCode } from "../environment/files.ts";
import { makeParent, parentsOf, statAt } from "../paths.ts";

const NAME = ".claudor-landing";
const MOUNTS = bytes`mounts`;

export function stagingFolder(root: string): string {
  return join(root, NAME);
}

export function planFile(root: string): string {
  return join(stagingFolder(root), "plan.json");
}

/** A path in the staging folder of `mount`, from the top of the checkout. That top is the empty mount. */
export function inStaging(mount: Bytes, path = NO_BYTES): Bytes {
  return bytes`${mount.length > 0 ? mount : bytes`.`}/.claudor-landing/${path}`;
}

/** For when the record of a landing is damaged. */
export function recoverByHand(root: string): string {
  return `Check the checkout's files. Those that were replaced are in ${stagingFolder(root)}/old. Then delete ${stagingFolder(root)}.`;
}

/** Returns the file system's time, to tell later whether a file was saved since. */
export function openStaging(root: string): number {
  closeStaging(root);
  makeStaging(root, NO_BYTES);
  return statAt(stagingFolder(root), bytes`old`)?.ctimeMs ?? 0;
}

function makeStaging(root: string, mount: Bytes): void {
  rmSync(onDisk(root, inStaging(mount)), { recursive: true, force: true });
  mkdirSync(onDisk(root, inStaging(mount)), { mode: 0o700 });
  writeFileSync(onDisk(root, inStaging(mount, bytes`.gitignore`)), "*\n");
  mkdirSync(onDisk(root, inStaging(mount, bytes`old`)));
}

export function closeStaging(root: string): void {
  // The plan goes first: half of the kept files must never be swapped back.
  rmSync(planFile(root), { force: true });
  for (const mount of stagedMounts(root))
    rmSync(onDisk(root, inStaging(mount)), { recursive: true, force: true });
}

/** The checkout's own comes last, since its folder lists the others. */
export function stagedMounts(root: string): Bytes[] {
  const list = inStaging(NO_BYTES, MOUNTS);
  const others = statAt(root, list) ? splitNul(fromLatin1(readFileSync(onDisk(root, list), "latin1"))) : [];
  return [...others, NO_BYTES];
}

/** Brings each staged file onto the mount that it is for. Returns that mount, for the paths that have one. */
export function stageOnMounts(root: string, entries: TreeEntryChange[]): Map<Bytes, Bytes> {
  const folders = new Set(entries.flatMap(({ path }) => parentsOf(path)));
  const mountPoints = new Set([...folders].filter((folder) => isMountPoint(root, folder)));
  const mounts = new Map<Bytes, Bytes>();
  if (mountPoints.size === 0) return mounts;
  for (const { path } of entries) {
    const mount = parentsOf(path).findLast((folder) => mountPoints.has(folder));
    if (mount) mounts.set(path, mount);
  }
  const used = new Set(mounts.values());
  writeFileSync(onDisk(root, inStaging(NO_BYTES, MOUNTS)), toBuffer(joinNul(used)));
  for (const mount of used) makeStaging(root, mount);
  for (const [path, mount] of mounts) {
    const [staged, near] = [inStaging(NO_BYTES, bytes`new/${path}`), inStaging(mount, bytes`new/${path}`)];
    if (statAt(root, staged)?.isDirectory() !== false) continue;
    makeParent(root, near);
    copyFileOrLink(onDisk(root, staged), onDisk(root, near));
  }
  return mounts;
}

function isMountPoint(root: string, folder: Bytes): boolean {
  const [parent, stats] = [parentsOf(folder).at(-1) ?? NO_BYTES, statAt(root, folder)];
  if (!stats?.isDirectory() || parentsOf(folder).some((each) => !statAt(root, each)?.isDirectory()))
    return false;
  if (stats.dev !== statAt(root, parent)?.dev) return true;
  // A bind mount has its source's device. Linux refuses a rename across one before it looks for the file.
  const nothing = bytes`.claudor-landing-probe`;
  try {
    renameSync(onDisk(root, bytes`${folder}/${nothing}`), onDisk(root, bytes`${parent}/${nothing}`));
    return false;
  } catch (error) {
    return hasCode(error, "EXDEV");
  }
}

export function copyFileOrLink(source: Buffer, target: Buffer): void {
  if (lstatSync(source).isSymbolicLink()) symlinkSync(readlinkSync(source, "buffer"), target);
  else copyFileSync(source, target);
}
