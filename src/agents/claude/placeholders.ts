import { existsSync, lutimesSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { bytes, encode, onDisk } from "../../git/bytes.ts";
import { literalPattern } from "../../workspace/git-dir/sparse.ts";
import { readInTree } from "../../workspace/look-through.ts";
import { statAt, statInTree } from "../../workspace/paths.ts";
import { protectedFolder, removeUnusedFolder } from "../adapter.ts";
import type { Turn } from "../types.ts";
import { emptyFile, isMarked, placeholders, SCRUB_FILES, SCRUB_MARK } from "./definition.ts";

const GUARDED =
  ".bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile .ripgreprc .vscode .zprofile .zshrc";
/** Real files here would be loaded as settings, so these stay devices. */
const GUARDED_SETTINGS =
  "agents commands hooks launch.json loop.md output-styles routines scheduled_tasks.json settings.json settings.local.json skills workflows";

/** Each comes before the one that holds it. */
const SCRUB_FOLDERS = [".claude/agents", ".claude/commands", "node_modules/.bin", "node_modules"];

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

/**
 * The same for the files of CLAUDE_CODE_SUBPROCESS_ENV_SCRUB, at any access. An administrator's server can set that
 * too, so it is known by its effect: most of them are there by the first output, before the agent has acted.
 */
export function watchScrubFiles(turn: Turn): { mark(): void; clear(): void } {
  const places = [...new Set([turn.root, turn.cwd])].map((folder) => ({ root: folder, cwd: folder }));
  const absent = places.map((place) => ({
    files: missing(place, SCRUB_FILES),
    folders: missing(place, SCRUB_FOLDERS),
  }));
  function mark(): void {
    for (const { files, folders } of absent.splice(0)) {
      const empty = files.filter(emptyFile);
      if (empty.length <= files.length / 2) continue;
      for (const path of [...empty, ...folders.filter((each) => existsSync(each))])
        lutimesSync(path, SCRUB_MARK, SCRUB_MARK);
    }
  }
  return {
    mark,
    clear() {
      mark();
      for (const path of placeholders(turn).filter(isMarked)) rmSync(path, { force: true });
      const folders = places.flatMap(({ root }) => SCRUB_FOLDERS.map((name) => join(root, name)));
      for (const folder of folders.filter(isMarked)) removeUnusedFolder(folder);
    },
  };
}

function missing({ root, cwd }: Pick<Turn, "root" | "cwd">, names: string[]): string[] {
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
