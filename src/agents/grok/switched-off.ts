// Grok has no flag that turns off a server or a plugin, and the project's file is kept from it. So a file
// that only turns things off takes that one's place in the copy.
import { existsSync, lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { readIfPresent } from "../../store/files.ts";
import { type Emit, removeUnusedFolder } from "../adapter.ts";
import { nameLeftOut } from "../restrictions/project-files.ts";
import type { Turn } from "../types.ts";
import { CONFIG_FILE, isOurs, PROFILE_HEADING } from "./definition.ts";
import { switchedOff } from "./user-settings.ts";

/** Returns what takes the file away again. */
export function putUpSwitches(turn: Turn, emit: Emit): (() => void) | undefined {
  const { servers, plugins } = switchedOff(turn);
  if (!turn.protect || servers.length + plugins.length === 0) return;
  const file = join(turn.cwd, CONFIG_FILE);
  if (isOurs(file)) rmSync(file);
  const folder = lstatSync(dirname(file), { throwIfNoEntry: false });
  if (turn.access.level === "all" && existsSync(file)) return;
  if (folder && (!folder.isDirectory() || lstatSync(file, { throwIfNoEntry: false }))) {
    nameLeftOut(turn, emit, CONFIG_FILE, ["the servers and plugins that are off"]);
    return;
  }
  const lines = [
    PROFILE_HEADING,
    `plugins.disabled = ${JSON.stringify(plugins)}`,
    // An entry without a command is passed over.
    ...servers.map((name) => `mcp_servers.${JSON.stringify(name)} = { command = "false", enabled = false }`),
  ];
  mkdirSync(dirname(file), { recursive: true });
  const text = `${lines.join("\n")}\n`;
  writeFileSync(file, text, { flag: "wx" });
  return () => {
    // One that the agent has edited is its work.
    if (!isOurs(file) || readIfPresent(file) !== text) return;
    rmSync(file);
    if (!folder) removeUnusedFolder(dirname(file));
  };
}
