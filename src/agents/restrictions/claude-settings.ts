// Claude Code's settings files, whose permissions Cursor and Grok obey too.
import { dirname, join, resolve } from "node:path";
import * as z from "zod/mini";
import { inHome } from "../../store/files.ts";
import { isInside } from "../../workspace/paths.ts";
import { claudeHome } from "../claude/definition.ts";
import { CLAUDE_SETTINGS } from "../definition.ts";
import { text } from "../reading.ts";
import type { Turn, Whereabouts } from "../types.ts";
import { readUserConfig } from "../user-config.ts";
import { guardEvents } from "./guard-hooks.ts";
import { anchorRule, parseRule, type Rule, takesPaths, treesOf } from "./path-rules.ts";
import { mainCheckoutFile, type ProjectFile, projectFiles } from "./project-files.ts";

const List = z.optional(z.array(z.string()));
const Entries = z.optional(
  z.array(z.looseObject({ mode: z.optional(z.string()), path: z.optional(z.string()) })),
);
const Paths = z.optional(
  z.array(
    z.union([z.string(), z.looseObject({ path: z.union([z.string(), z.array(z.string())]), access: text })]),
  ),
);
const Hosts = z.optional(z.array(z.union([z.string(), z.looseObject({})])));
const Settings = z.looseObject({
  env: z.optional(z.record(z.string(), z.unknown())),
  deniedMcpServers: z.optional(z.array(z.unknown())),
  disabledMcpjsonServers: List,
  claudeMdExcludes: List,
  permissions: z.optional(z.looseObject({ deny: List, ask: List })),
  sandbox: z.optional(
    z.looseObject({
      filesystem: z.optional(z.looseObject({ denyRead: List, denyWrite: List, deny: Paths, ask: Paths })),
      network: z.optional(z.looseObject({ deniedDomains: List, deny: Hosts, ask: Hosts })),
      credentials: z.optional(z.looseObject({ files: Entries, envVars: Entries })),
    }),
  ),
});

export interface ClaudeSettings extends ProjectFile {
  isUsers: boolean;
  settings: z.infer<typeof Settings>;
}

/** The user's file, then the project's. */
export function claudeSettings(turn: Whereabouts): ClaudeSettings[] {
  const path = join(claudeHome(), "settings.json");
  const project = [
    ...projectFiles(turn, CLAUDE_SETTINGS),
    // Claude Code shares one local file among all of a repository's worktrees.
    ...mainCheckoutFile(turn, ".claude/settings.local.json"),
  ].filter((file) => file.path !== path);
  return [{ path, name: path, base: dirname(path) }, ...project].map((file) => ({
    ...file,
    isUsers: file.path === path,
    settings: readUserConfig(file.path, (json) => Settings.parse(Bun.JSONC.parse(json || "{}"))),
  }));
}

/** Nobody is there to ask, so a rule to ask forbids too. */
export function claudeRefusals(where: Whereabouts): Rule[] {
  const files = claudeSettings(where);
  return (["deny", "ask"] as const).flatMap((list) => claudeRules(files, list, where, readings));
}

/** Claude Code drops a leading `./` and a closing `/**`, and looks for a lone name at any depth. Its braces are plain text. */
function readings(pattern: string): string[] {
  const [, name, inside = ""] =
    pattern.match(/^(?:\.\/)?(?!!|(?:~|\.\.?|\*\*)(?:\/|$))([^/]+)(\/(?:\*\*)?)?$/) ?? [];
  const places = name ? [pattern, `**/${name}${inside}`] : [pattern];
  return [...new Set(places.flatMap((place) => [place, place.replace(/(?<!\\)[{}]/g, "\\$&")]))];
}

/** The events with a hook that can stop what the turn does, other than claudor's own. */
export function guardHooks({ settings }: ClaudeSettings, { access }: Turn): string[] {
  const reachesTurn = (matcher = "") => access.level !== "read-only" || /^$|\*|Read|Glob|Grep/.test(matcher);
  return guardEvents(settings.hooks, reachesTurn);
}

/** What Claude Code's sandbox denies its commands, as rules for any agent. */
export function claudeSandboxRules(where: Whereabouts): Rule[] {
  return sandboxPaths(where)
    .filter(({ isWide }) => !isWide)
    .flatMap(({ tool, path, base }) =>
      anchorRule({ tool, pattern: /^~?\//.test(path) ? path : `./${path}` }, base, where),
    );
}

/** The paths that one file closes to commands, in either spelling. One to ask about stays closed. */
export function closedPaths({
  sandbox,
}: ClaudeSettings["settings"]): Record<"denyRead" | "denyWrite", string[]> {
  const { denyRead = [], denyWrite = [], deny = [], ask = [] } = sandbox?.filesystem ?? {};
  const entries = [...deny, ...ask].map((entry) =>
    typeof entry === "string" ? { path: entry, access: null } : entry,
  );
  return {
    denyRead: [...denyRead, ...entries.flatMap(({ path, access }) => (access === "write" ? [] : path))],
    denyWrite: [...denyWrite, ...entries.flatMap(({ path }) => path)],
  };
}

/** A wide one, such as `~/`, holds the project or its tools. It works only with grants that open those again. */
export function sandboxPaths(where: Whereabouts) {
  const needed = [...treesOf(where), inHome(".")];
  return claudeSettings(where).flatMap(({ settings, base, name }) => {
    const credentials = (settings.sandbox?.credentials?.files ?? []).flatMap(({ path }) => path ?? []);
    const { denyRead, denyWrite } = closedPaths(settings);
    const lists = { Read: [...denyRead, ...credentials], Edit: denyWrite };
    return Object.entries(lists).flatMap(([tool, paths]) =>
      paths.map((path) => {
        const folder = resolve(
          base,
          path.replace(/^~(?=\/|$)/, () => inHome(".")).replace(/(?<=\/)\*\*$/, ""),
        );
        const isWide = folder === "/" || needed.some((each) => isInside(folder, each));
        return { tool, path, base, name, isWide };
      }),
    );
  });
}

/** The rules of one list, with absolute paths for the checkout and the copy. */
export function claudeRules(
  files: ClaudeSettings[],
  list: "deny" | "ask",
  turn: Whereabouts,
  widen = (pattern: string) => [pattern],
): Rule[] {
  return files.flatMap(({ settings, base, isUsers }) =>
    (settings.permissions?.[list] ?? []).map(parseRule).flatMap(({ tool, pattern }) => {
      if (!takesPaths(tool) || !pattern) return { tool, pattern };
      // Two slashes start an absolute path, and one starts from the settings' own place.
      return widen(pattern).flatMap((path) => {
        if (path.startsWith("//")) return anchorRule({ tool, pattern: path.slice(1) }, base, turn);
        if (path.startsWith("/")) return anchorRule({ tool, pattern: `.${path}` }, base, turn);
        return anchorRule({ tool, pattern: path }, isUsers ? (turn.protect ?? turn.root) : base, turn);
      });
    }),
  );
}
