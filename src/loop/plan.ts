import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { usageError } from "../errors.ts";
import { decodeText, readBytes } from "../text/read-text.ts";
import { isInside } from "../workspace/paths.ts";

export const DEFAULT_PLAN = "PLAN.md";

export interface Plan {
  /** Absolute. With the hash, it is what an approval names. */
  path: string;
  sha256: string;
  text: string;
}

/** One spelling for a file, however its folder was reached. The file itself need not exist. */
export function absolutePath(cwd: string, path: string): string {
  const full = resolve(cwd, path);
  return existsSync(dirname(full)) ? join(realpathSync.native(dirname(full)), basename(full)) : full;
}

/** Relative to the checkout if it is inside. */
export function displayPath(root: string, path: string): string {
  return isInside(root, path) ? relative(root, path) : path;
}

export async function readPlan(path: string): Promise<Plan> {
  const bytes = await readBytes(path, "The plan");
  const text = decodeText(bytes, `The plan ${path}`);
  if (text.trim() === "") throw usageError(`The plan ${path} is empty.`, "Write the plan first.");
  return { path, sha256: sha256(bytes), text };
}

export function sha256(content: string | Uint8Array): string {
  return Bun.CryptoHasher.hash("sha256", content, "hex");
}
