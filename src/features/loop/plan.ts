import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { usageError } from "../../errors.ts";
import { findRoot } from "../../git/find-root.ts";
import { decodeText, readBytes } from "../../text/read-text.ts";
import { type PlanVersion, sha256 } from "../../verify/approvals/record.ts";
import type { Loop } from "./loop.ts";

export const DEFAULT_PLAN = "PLAN.md";

/** Its path is absolute. */
export interface Plan extends PlanVersion {
  text: string;
}

export function planPath(cwd: string, loop: Loop | undefined, flag?: string): string {
  if (flag !== undefined) return absolutePath(cwd, flag);
  const nearby = absolutePath(cwd, DEFAULT_PLAN);
  return loop?.plan ?? (existsSync(nearby) ? nearby : join(findRoot(cwd).root, DEFAULT_PLAN));
}

/** Null if there is no such file. */
export async function planVersion(path: string): Promise<PlanVersion | null> {
  return existsSync(path) ? { path, sha256: sha256(await readBytes(path, "The plan")) } : null;
}

/** One spelling for a file, however its folder was reached. The file itself need not exist. */
export function absolutePath(cwd: string, path: string): string {
  const full = resolve(cwd, path);
  return existsSync(dirname(full)) ? join(realpathSync.native(dirname(full)), basename(full)) : full;
}

export async function readPlan(path: string): Promise<Plan> {
  const bytes = await readBytes(path, "The plan");
  const text = decodeText(bytes, `The plan ${path}`);
  if (text.trim() === "") throw usageError(`The plan ${path} is empty.`, "Write the plan first.");
  return { path, sha256: sha256(bytes), text };
}
