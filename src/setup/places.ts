import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { cursorConfigDir } from "../agents/cursor/definition.ts";
import { inHome } from "../store/files.ts";
import { parseChoice } from "../text/choice.ts";

export const HOSTS = ["claude", "cursor"] as const;
export type SetupHost = (typeof HOSTS)[number];

/** Where one host keeps its files, for the user or for one repository. */
export interface Place {
  host: SetupHost;
  /** The repository, or null for the user's own settings. */
  project: string | null;
  folder: string;
  hooks: string;
  mcp: string;
  /** The file with the statusline and the permissions, if there is one to edit. */
  settings: string | null;
}

export function placeOf(host: SetupHost, project: string | null): Place {
  if (host === "cursor") {
    const folder = project ? join(project, ".cursor") : inHome(".cursor");
    // A repository's own permissions would replace the user's, deny rules included.
    const settings = project ? null : join(cursorConfigDir(), "cli-config.json");
    return {
      host,
      project,
      folder,
      hooks: join(folder, "hooks.json"),
      mcp: join(folder, "mcp.json"),
      settings,
    };
  }
  const configured = process.env.CLAUDE_CONFIG_DIR && resolve(process.env.CLAUDE_CONFIG_DIR);
  const folder = project ? join(project, ".claude") : configured || inHome(".claude");
  // The entries hold this machine's path, so a repository's go in the file that is not shared.
  const settings = join(folder, project ? "settings.local.json" : "settings.json");
  const mcp = project ? join(project, ".mcp.json") : join(configured || inHome(), ".claude.json");
  return { host, project, folder, hooks: settings, mcp, settings };
}

/** Whether the host rejects a comment or a trailing comma in this file. */
export function readsPlainJson({ host, settings }: Place, file: string): boolean {
  return host === "claude" || file === settings;
}

/** As in the home folder. A project's entries there would take the place of the user's own. */
export function coversUser({ host, project, folder }: Place): boolean {
  const real = (path: string): string =>
    existsSync(path) ? realpathSync(path) : join(real(dirname(path)), basename(path));
  return project !== null && real(folder) === real(placeOf(host, null).folder);
}

export function namedHosts(flag: string | undefined): SetupHost[] {
  return flag === undefined ? [...HOSTS] : [parseChoice(flag, "--host", HOSTS)];
}

export function isInstalled(host: SetupHost): boolean {
  const programs = host === "claude" ? ["claude"] : ["cursor-agent", "cursor"];
  return existsSync(placeOf(host, null).folder) || programs.some((name) => Bun.which(name));
}
