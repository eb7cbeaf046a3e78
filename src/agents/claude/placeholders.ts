import { existsSync, globSync, lstatSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { protectedFolder } from "../adapter.ts";
import type { Turn } from "../types.ts";

const GUARDED =
  ".bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile .ripgreprc .vscode .zprofile .zshrc";

/**
 * While a command runs, Claude Code's Linux sandbox puts an empty read-only file at each dotfile that it
 * guards. Killed, it leaves them there, where they would pass for the job's work. Call this before a turn; the
 * function that it returns removes the ones that have appeared since.
 */
export function watchPlaceholders(turn: Turn): () => void {
  const before = new Set(placeholders(turn));
  if (process.platform === "linux" && protectedFolder(turn)) putUpPlaceholders(turn);
  const bookkeeping = [turn.root, turn.cwd]
    .map((folder) => join(folder, ".claude/.cc-writes"))
    .filter((path) => !existsSync(path));
  return () => {
    for (const path of bookkeeping) rmSync(path, { recursive: true, force: true });
    for (const path of placeholders(turn)) if (!before.has(path)) rmSync(path, { force: true });
  };
}

/** Commands see the sandbox's own placeholders as devices, which stop pytest 7 and `git add -A`. Ours stay files. */
function putUpPlaceholders({ root, cwd }: Turn): void {
  for (const path of [root, cwd].flatMap((folder) => GUARDED.split(" ").map((name) => join(folder, name)))) {
    if (!lstatSync(path, { throwIfNoEntry: false })) writeFileSync(path, "", { flag: "wx", mode: 0o444 });
  }
}

export function placeholders({ root, cwd }: Pick<Turn, "root" | "cwd">): string[] {
  return [...new Set([root, cwd])]
    .flatMap((folder) => globSync([".*", ".claude/*"], { cwd: folder }).map((name) => join(folder, name)))
    .filter((path) => {
      const file = lstatSync(path, { throwIfNoEntry: false });
      return file?.isFile() && file.size === 0 && (file.mode & 0o222) === 0;
    });
}
