import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import { ClaudorError } from "../errors.ts";
import { decodeText } from "../text/read-text.ts";
import { unusable } from "./json-text.ts";

/** Keeps a byte order mark, so that the file can be written back as it was. Null when there is no file. */
export function readExactly(path: string): string | null {
  if (!existsSync(path)) return null;
  if (!statSync(path).isFile()) throw unusable(path, "it is not a file");
  const bytes = readFileSync(path);
  decodeText(bytes, path);
  return bytes.toString();
}

export function isLink(path: string): boolean {
  return !!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
}

/** The file that a write lands in, also behind a link whose target does not exist yet. */
function targetOf(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  return isLink(path) ? resolve(realpathSync(dirname(path)), readlinkSync(path)) : path;
}

/** The folders that a write to `path` would create, innermost first. */
export function missingFolders(path: string): string[] {
  const folder = dirname(path);
  return existsSync(folder) ? [] : [folder, ...missingFolders(folder)];
}

/** A link that the user has put in the folder's place is theirs. */
export function removeIfEmpty(folder: string): void {
  if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() && readdirSync(folder).length === 0)
    rmdirSync(folder);
}

export function isWritable(path: string): boolean {
  const target = targetOf(path);
  try {
    accessSync(dirname(missingFolders(target).at(-1) ?? target), constants.W_OK);
    if (existsSync(target)) accessSync(target, constants.W_OK);
    // Root may write anything, but the mode still says what the user wants.
    return !existsSync(target) || (statSync(target).mode & 0o222) !== 0;
  } catch {
    return false;
  }
}

export function checkWritable(path: string): void {
  if (isWritable(path)) return;
  throw new ClaudorError("not_permitted", `${path} cannot be written. Nothing was changed.`, {
    fix: "Make it writable. If this is a host's sandboxed shell, run the command in a terminal.",
  });
}

/** Replaces the file in one step, behind any link and with the mode that it had. Null removes it. */
export function writeExactly(path: string, text: string | null): void {
  const target = targetOf(path);
  if (text === null) {
    rmSync(target, { force: true });
    return;
  }
  mkdirSync(dirname(target), { recursive: true });
  const draft = `${target}.${process.pid}`;
  const mode = statSync(target, { throwIfNoEntry: false })?.mode;
  // Hosts add their secrets to a settings file later.
  writeFileSync(draft, text, { mode: mode !== undefined || path.endsWith(".json") ? 0o600 : 0o666 });
  if (mode !== undefined) chmodSync(draft, mode);
  renameSync(draft, target);
}
