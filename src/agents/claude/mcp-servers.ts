// Claude Code keeps a project's choice of MCP servers under the project's path, and a copy has another.
import { join } from "node:path";
import * as z from "zod/mini";
import { inHome } from "../../store/files.ts";
import type { Emit } from "../adapter.ts";
import { maybe } from "../reading.ts";
import type { ClaudeSettings } from "../restrictions/claude-settings.ts";
import { keysSet, nameLeftOut, projectFiles, projectPaths } from "../restrictions/project-files.ts";
import type { Turn } from "../types.ts";
import { readUserConfig } from "../user-config.ts";

const Names = maybe(z.array(z.string()));
const Table = maybe(z.record(z.string(), z.unknown()));
const Servers = z.object({ mcpServers: Table, projects: Table });
const Project = z.looseObject({
  disabledMcpServers: Names,
  disabledMcpjsonServers: Names,
  mcpServers: Table,
});

/** An entry is mostly statistics, so an unknown key is named only if it sounds like a limit. */
const SOUNDS_LIKE_A_LIMIT = /^(disable|den[iy]|block|exclude|ignore)/;

const read = (path: string) => readUserConfig(path, (json) => Servers.parse(JSON.parse(json || "{}")));

/** The servers that are off in the checkout, by name. Those that are `rejected` are off only as `.mcp.json` has them. */
export function serversOff(
  files: ClaudeSettings[],
  turn: Turn,
  emit: Emit,
): { denied: string[]; rejected: string[] } {
  if (turn.access.level === "read-only") return { denied: [], rejected: [] };
  const path = join(process.env.CLAUDE_CONFIG_DIR || inHome("."), ".claude.json");
  const state = read(path);
  const entries = projectPaths(turn)
    .map((folder) => Project.safeParse(state.projects?.[folder.normalize()] ?? state.projects?.[folder]).data)
    .filter((entry) => entry !== undefined);
  const rejected = [...entries, ...files.map(({ settings }) => settings)].flatMap(
    ({ disabledMcpjsonServers }) => disabledMcpjsonServers ?? [],
  );
  const denied = entries.flatMap(({ disabledMcpServers }) => disabledMcpServers ?? []);

  // Where the project has its own server of that name, the user's may be the one with production data.
  const replace = (file: string, servers?: Record<string, unknown> | null, skipped: string[] = []) => {
    const names = Object.keys(servers ?? {}).filter((name) => {
      const usual = state.mcpServers?.[name];
      return usual && ![...skipped, ...denied].includes(name) && !Bun.deepEquals(usual, servers?.[name]);
    });
    nameLeftOut(
      turn,
      emit,
      file,
      names.map((name) => `mcpServers.${name}`),
    );
    denied.push(...names);
  };
  const loadsProject = turn.access.level === "all";
  for (const entry of loadsProject && !turn.protect ? [] : entries) {
    replace(path, entry.mcpServers);
    const unknown = Object.keys(entry).filter(
      (key) => SOUNDS_LIKE_A_LIMIT.test(key) && !(key in Project.shape),
    );
    nameLeftOut(turn, emit, path, keysSet(entry, unknown));
  }
  if (state.mcpServers && !loadsProject)
    for (const file of projectFiles(turn, [".mcp.json"])) replace(file.name, declared(file.path), rejected);
  return { denied: [...new Set(denied)], rejected: [...new Set(rejected)] };
}

function declared(path: string): Record<string, unknown> | null | undefined {
  try {
    return read(path).mcpServers;
  } catch {
    // Claude Code passes over a broken one too, and it holds no rule.
    return null;
  }
}
