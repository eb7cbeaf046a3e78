// Git writes no path that is outside a sparse checkout. So the agent can merge, rebase or bisect across denied files.
import { appendFileSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { type Bytes, bytes, latin1, onDisk } from "../../git/bytes.ts";
import { readInTree } from "../look-through.ts";
import { parentsOf, statAt, statInTree } from "../paths.ts";

const [PATTERNS, SETTINGS] = [bytes`.git/info/sparse-checkout`, bytes`.git/denied-config`];
/** Stays for good, since the agent may edit the file meanwhile. Git passes over an include that is missing. */
const INCLUDE = "[include]\n\tpath = denied-config\n";

/** `absent` is what the repository at `top` is without already, as in a copy of a sparse checkout. */
export function leaveOut(top: string, denied: Bytes[], absent: Bytes[]): void {
  const config = bytes`.git/config`;
  if (!statInTree(top, config)?.isFile() || !statInTree(top, bytes`.git/info`)?.isDirectory()) return;
  endLeavingOut(top);
  // The agent's own sparse checkout.
  if (statAt(top, PATTERNS)) return;
  const named = new Set(denied);
  // Git tries every pattern on every file, so a missing folder stands for all of its files.
  const folders = absent
    .filter((path) => !named.has(path))
    .map((path) => parentsOf(path).find((parent) => !existsSync(onDisk(top, parent))) ?? path);
  const lines = [...new Set([...denied, ...folders])].map((path) => `!${literalPattern(path)}\n`);
  writeFileSync(onDisk(top, SETTINGS), "[core]\n\tsparseCheckout = true\n\tsparseCheckoutCone = false\n");
  writeFileSync(onDisk(top, PATTERNS), `/*\n${lines.join("")}`, "latin1");
  if (!readInTree(top, config).includes(INCLUDE)) appendFileSync(onDisk(top, config), INCLUDE);
}

/** One path as a line of an ignore file, in Latin-1. */
export function literalPattern(path: Bytes): string {
  return `/${latin1(path)
    .replace(/[\\*?[ ]/g, "\\$&")
    .replace(/[\r\n]/g, "?")}`;
}

export function endLeavingOut(top: string): void {
  if (!statInTree(top, SETTINGS)) return;
  for (const path of [PATTERNS, SETTINGS])
    if (statInTree(top, path)) rmSync(onDisk(top, path), { recursive: true });
}
