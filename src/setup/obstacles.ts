// Settings of Claude Code's own that keep it from using what setup installed.
import { globSync } from "node:fs";
import { join } from "node:path";
import { MANAGED_SETTINGS } from "../agents/claude/definition.ts";
import { readIfPresent } from "../store/files.ts";
import { valueAt } from "./json-text.ts";
import { placeOf, type SetupHost } from "./places.ts";

export interface Obstacle {
  detail: string;
  fix: string;
}

const settingIn = (file: string, ...path: string[]): unknown => valueAt(readIfPresent(file) ?? "", path);

export function obstaclesIn(host: SetupHost, root: string): Obstacle[] {
  return host === "claude" ? [...hookSwitches(root), ...serverSwitches(root)] : [];
}

function hookSwitches(root: string): Obstacle[] {
  const managed = globSync(MANAGED_SETTINGS).flatMap((file) =>
    ["disableAllHooks", "allowManagedHooksOnly"]
      .filter((key) => settingIn(file, key) === true)
      .map((key) => ({ key, fix: `Ask your administrator about ${key} in ${file}` })),
  );
  const key = "disableAllHooks";
  const local = placeOf("claude", root).hooks;
  // The local file can turn them on again, and the shared one cannot.
  const files =
    settingIn(local, key) === false
      ? []
      : [local, join(root, ".claude/settings.json"), placeOf("claude", null).hooks];
  const own = [...new Set(files)]
    .filter((file) => settingIn(file, key) === true)
    .map((file) => ({ key, fix: `Remove ${key} from ${file}` }));
  return [...managed, ...own].map(({ key, fix }) => ({
    detail: `hooks are turned off by ${key}, so no job is announced`,
    fix,
  }));
}

function serverSwitches(root: string): Obstacle[] {
  const off = settingIn(placeOf("claude", null).mcp, "projects", root, "disabledMcpServers");
  return Array.isArray(off) && off.includes("claudor")
    ? [
        {
          detail: "the MCP server is turned off in this project",
          fix: "Enable claudor with /mcp in Claude Code",
        },
      ]
    : [];
}
