// The kernel drops these locks when their holder dies, and they mean the same across reboots and process
// namespaces. SQLite is the one portable way to take such a lock from Bun.
import { Database } from "bun:sqlite";
import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { explain } from "./failures.ts";
import { stateHome } from "./paths.ts";

// A lock that nothing refers to would be released by the garbage collector.
const held = new Map<string, Database>();

export function lockFile(name: string): string {
  return join(stateHome(), "locks", name);
}

/** Null while someone else holds it. */
export function tryLock(path: string): Disposable | null {
  // The wait below would block the very process that is to release it.
  if (held.has(path)) return null;
  const file = openToLock(path);
  // The short wait outlasts a passing `isLocked`.
  if (isBusy(file, "PRAGMA busy_timeout = 20; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE")) {
    file.close();
    return null;
  }
  held.set(path, file);
  return { [Symbol.dispose]: () => void (held.get(path) === file && held.delete(path) && file.close()) };
}

/** Any number may hold this at once, and none while someone holds the lock alone. Waits for such a holder. */
export function shareLock(path: string): Disposable {
  const file = openToLock(path);
  file.run("PRAGMA busy_timeout = 600000; BEGIN; SELECT 1 FROM sqlite_schema");
  return { [Symbol.dispose]: () => file.close() };
}

function openToLock(path: string): Database {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    return new Database(path);
  } catch (error) {
    throw explain(error);
  }
}

export async function lock(path: string): Promise<Disposable> {
  for (;;) {
    const taken = tryLock(path);
    if (taken) return taken;
    await Bun.sleep(10);
  }
}

/** For a lock that is only ever held for a moment. */
export function lockSync(path: string): Disposable {
  let taken = tryLock(path);
  while (!taken) taken = tryLock(path);
  return taken;
}

export function isLocked(path: string): boolean {
  if (!existsSync(path)) return false;
  using file = new Database(path, { readonly: true });
  return isBusy(file, "PRAGMA schema_version");
}

function isBusy(file: Database, sql: string): boolean {
  try {
    file.run(sql);
    return false;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "SQLITE_BUSY") return true;
    throw explain(error);
  }
}
