// Every object that claudor's git writes goes to a bare repository under claudor's state, one for each repository
// of the user's. The user's objects are only read, as an alternate.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { scratchPrefix } from "../process/scratch.ts";
import { lockFile, shareLock } from "../store/lock.ts";
import { stateHome } from "../store/paths.ts";
import type { Setting } from "./overrides.ts";

/** When a store was last rid of what no pin holds. It is removed to ask for that again. */
export const COLLECTED = "collected";

/** By the path of the directory that a repository's checkouts share, so a fresh clone finds its forerunner's. */
export function storeOf(commonDir: string): string {
  return join(stateHome(), "snapshots", Bun.hash(commonDir).toString(36));
}

export function allStores(): string[] {
  const folder = join(stateHome(), "snapshots");
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

/** Shared by all who use the store, whose objects may not be pinned yet. Collecting needs it alone. */
export function storeLock(store: string): string {
  return lockFile(`snapshots-${basename(store)}`);
}

const inUse = new Map<string, { writable: string; lock: Disposable | null }>();

/** Keeps the store from being collected until `releaseStores`. Returns the folder that new objects go to. */
export function useStore(store: string): string {
  const used = inUse.get(store) ?? open(store);
  inUse.set(store, used);
  return used.writable;
}

function open(store: string): { writable: string; lock: Disposable | null } {
  let lock: Disposable | null = null;
  try {
    lock = shareLock(storeLock(store));
    const isNew = mkdirSync(join(store, "objects/pack"), { recursive: true, mode: 0o700 });
    // Also a test of the right to write, which `access` gets wrong in some sandboxes.
    writeFileSync(join(store, isNew ? COLLECTED : "used"), "");
    return { writable: store, lock };
  } catch {
    // In a host's sandbox the state is read-only, and what a reader writes need not outlast it.
    const writable = mkdtempSync(scratchPrefix());
    mkdirSync(join(writable, "objects"));
    process.once("exit", () => rmSync(writable, { recursive: true, force: true }));
    return { writable, lock };
  }
}

/** For a process that lives on after its work, once all that it still needs is pinned. */
export function releaseStores(): void {
  for (const { lock } of inUse.values()) lock?.[Symbol.dispose]();
  inUse.clear();
}

/** What sends a git of the repository at `commonDir` to its store. Git LFS looks for content beside each alternate. */
export function storeAccess(
  commonDir: string,
  lfsStorage?: string,
): { variables: Record<string, string>; settings: Setting[] } {
  const store = storeOf(commonDir);
  const writable = useStore(store);
  const borrowed = [
    commonDir,
    ...(writable !== store && existsSync(store) ? [store] : []),
    ...(lfsStorage ? [standIn(writable, resolve(commonDir, lfsStorage))] : []),
  ];
  return {
    variables: {
      GIT_OBJECT_DIRECTORY: join(writable, "objects"),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: borrowed.map((folder) => listed(join(folder, "objects"))).join(":"),
    },
    settings: [["lfs.storage", join(writable, "lfs")]],
  };
}

/** An empty alternate, beside which Git LFS finds the content that the user keeps elsewhere. */
function standIn(store: string, lfsStorage: string): string {
  const folder = join(store, `lfs-${Bun.hash(lfsStorage).toString(36)}`);
  if (mkdirSync(join(folder, "objects"), { recursive: true })) symlinkSync(lfsStorage, join(folder, "lfs"));
  return folder;
}

function listed(path: string): string {
  return path.includes(":") ? `"${path.replace(/["\\]/g, "\\$&")}"` : path;
}
