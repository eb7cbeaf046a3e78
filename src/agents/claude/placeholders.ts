import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { bytes, encode, onDisk } from "../../git/bytes.ts";
import { literalPattern } from "../../workspace/git-dir/sparse.ts";
import { readInTree } from "../../workspace/look-through.ts";
import { statAt, statInTree } from "../../workspace/paths.ts";
import { protectedFolder } from "../adapter.ts";
import type { Turn } from "../types.ts";
import { placeholders } from "./definition.ts";

const GUARDED =
  ".bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile .ripgreprc .vscode .zprofile .zshrc";
/** Real files here would be loaded as settings, so these stay devices. */
const GUARDED_SETTINGS =
  "agents commands hooks launch.json loop.md output-styles routines scheduled_tasks.json settings.json settings.local.json skills workflows";

const EXCLUDE = bytes`.git/info/exclude`;
const [FIRST_LINE, LAST_LINE] = ["# The sandbox's placeholders", "# End of the placeholders"];

/**
 * While a command runs, Claude Code's Linux sandbox puts an empty read-only file at each dotfile that it
 * guards. Killed, it leaves them there, where they would pass for the job's work. Call this before a turn; the
 * function that it returns removes the ones that have appeared since.
 */
export function watchPlaceholders(turn: Turn): () => void {
  const before = new Set(placeholders(turn));
  const isGuarded = process.platform === "linux" && protectedFolder(turn);
  if (isGuarded) {
    excludeFromGit(
      turn.root,
      missing(turn, [...GUARDED.split(" "), ...GUARDED_SETTINGS.split(" ").map((name) => `.claude/${name}`)]),
    );
    // Commands see the sandbox's own placeholders as devices, which stop pytest 7. Ours stay files.
    for (const path of missing(turn, GUARDED.split(" ")))
      writeFileSync(path, "", { flag: "wx", mode: 0o444 });
  }
  const bookkeeping = [turn.root, turn.cwd]
    .map((folder) => join(folder, ".claude/.cc-writes"))
    .filter((path) => !existsSync(path));
  return () => {
    if (isGuarded) excludeFromGit(turn.root, []);
    for (const path of bookkeeping) rmSync(path, { recursive: true, force: true });
    for (const path of placeholders(turn)) if (!before.has(path)) rmSync(path, { force: true });
  };
}

function missing({ root, cwd }: Turn, names: string[]): string[] {
  return [...new Set([root, cwd])]
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .filter((path) => !statAt("/", encode(path.slice(1))));
}

/** `git add -A` fails on a device. Only the agent's git reads this file, so the change misses nothing. */
function excludeFromGit(copy: string, paths: string[]): void {
  if (!statInTree(copy, bytes`.git/info`)?.isDirectory() || statInTree(copy, EXCLUDE)?.isFile() === false)
    return;
  const own = readInTree(copy, EXCLUDE).replace(new RegExp(`\n${FIRST_LINE}\n.*?${LAST_LINE}\n`, "s"), "");
  const lines = paths.map((path) => literalPattern(encode(relative(copy, path))));
  const added = lines.length > 0 ? ["", FIRST_LINE, ...lines, LAST_LINE, ""].join("\n") : "";
  writeFileSync(onDisk(copy, EXCLUDE), own + added, "latin1");
}
