import {
  constants,
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { parseJson, type Schema } from "../schema.ts";
import { damaged, reportDamage } from "./damage.ts";
import { homeFolder } from "./paths.ts";

/** The file's text without a byte order mark, or null when there is no such file. */
export function readIfPresent(path: string): string | null {
  try {
    return readFileSync(path, "utf8").replace(/^\uFEFF/, "");
  } catch (error) {
    if (/^(ENOENT|ENOTDIR|EISDIR)$/.test((error as NodeJS.ErrnoException).code ?? "")) return null;
    throw error;
  }
}

/** Null when there is no such file, and for a damaged one, which is reported with `fix`. */
export function readJson<T>(path: string, schema: Schema<T>, fix: string): T | null {
  const text = readIfPresent(path);
  const parsed = text === null ? { value: null } : parseJson(schema, text);
  if ("value" in parsed) return parsed.value;
  reportDamage(path, parsed.damage, fix);
  return null;
}

/** The same for a file that it would be unsafe to go on without: a damaged one throws. */
export function readVitalJson<T>(path: string, schema: Schema<T>, fix: string): T | null {
  const text = readIfPresent(path);
  const parsed = text === null ? { value: null } : parseJson(schema, text);
  if ("value" in parsed) return parsed.value;
  throw damaged(path, parsed.damage, fix);
}

/** Writes a private file whole or not at all, since a supervisor can be killed at any moment. */
export function writePrivate(path: string, text: string | Buffer): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, text, { mode: 0o600 });
  renameSync(draft, path);
}

/** Null for a cache that is missing or unreadable: whatever it held can be found out again. */
export function readCache<Value>(path: string, parse: (text: string) => Value): Value | null {
  try {
    return parse(readFileSync(path, "utf8"));
  } catch {
    return null;
  }
}

export function readJsonCache<T>(path: string, schema: Schema<T>): T | null {
  return readCache(path, (text) => schema(JSON.parse(text)));
}

export function writeCache(path: string, text: string | Buffer): void {
  try {
    writePrivate(path, text);
  } catch {
    // A host's sandbox may make the folder read-only, which only costs time.
  }
}

/** For files that are named after their content and never change, so one that is there already stays. */
export function linkOrCopy(source: string, target: string): void {
  if (existsSync(target)) return;
  mkdirSync(dirname(target), { recursive: true });
  try {
    linkSync(source, target);
  } catch {
    copyFileSync(source, `${target}.${process.pid}`, constants.COPYFILE_FICLONE);
    renameSync(`${target}.${process.pid}`, target);
  }
}

/** Survives a rename. The birth time tells a reused inode from the original. */
export function fileIdentity(path: string): string | null {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats ? `${stats.ino}:${stats.birthtimeMs}` : null;
}

export function inHome(...path: string[]): string {
  return join(homeFolder(), ...path);
}
