import * as z from "zod/mini";
import type { Emit } from "../adapter.ts";
import { claudeRules, claudeSettings } from "../restrictions/claude-settings.ts";
import { anchorRule, formatRule, parseRule, type Rule } from "../restrictions/path-rules.ts";
import { keysSet, nameLeftOut, projectFiles } from "../restrictions/project-files.ts";
import type { Turn, Whereabouts } from "../types.ts";
import { readUserConfig } from "../user-config.ts";
import { inGrokHome } from "./definition.ts";

const Text = z.optional(z.string());
const List = z.optional(z.array(z.string()));
const Config = z.looseObject({
  permission: z.optional(
    z.looseObject({
      deny: List,
      ask: List,
      rules: z.optional(z.array(z.object({ action: Text, tool: Text, pattern: Text }))),
    }),
  ),
  sandbox: z.optional(z.object({ profile: Text })),
  profiles: z.optional(z.record(z.string(), z.object({ deny: List }))),
  model: z.optional(z.record(z.string(), z.unknown())),
});

/** The tools that a rule can name. */
const TOOLS = ["Bash", "Read", "Edit", "Write", "Grep", "MCPTool", "WebFetch", "WebSearch"];

const read = (path: string) => readUserConfig(path, (text) => Config.parse(Bun.TOML.parse(text)));

export function checkSettings(where: Whereabouts): void {
  read(inGrokHome("config.toml"));
  for (const { path } of projectFiles(where, [".grok/config.toml"])) read(path);
  claudeSettings(where);
}

/** The variables that hold the keys of the user's own models, whichever vendor's they look like. */
export function keyVariables(): string[] {
  const models = Object.values(read(inGrokHome("config.toml")).model ?? {});
  return models.flatMap((model) => Object(model).env_key ?? []);
}

/** What Grok's and Claude Code's settings forbid. Nobody is there to ask, so a rule to ask forbids too. */
export function denyRules(turn: Turn, emit: Emit): string[] {
  const lists = turn.access.level === "all" ? (["deny"] as const) : (["deny", "ask"] as const);
  const user = { path: inGrokHome("config.toml"), name: null, base: turn.protect ?? turn.root };
  const own = [user, ...projectFiles(turn, [".grok/config.toml"])].flatMap(({ path, name, base }) => {
    const config = read(path);
    if (name && turn.protect && turn.access.level === "default")
      nameLeftOut(turn, emit, name, keysSet(config, ["permission.allow", "mcp_servers", "plugins"]));
    const spelledOut = (config.permission?.rules ?? [])
      .filter(({ action }) => lists.some((list) => list === action))
      .flatMap(({ tool = "any", pattern }) =>
        TOOLS.filter((known) => tool === "any" || known.toLowerCase().startsWith(tool)).map((known) => ({
          tool: known,
          pattern,
        })),
      );
    return [
      ...lists.flatMap((list) => config.permission?.[list] ?? []).map(parseRule),
      ...spelledOut,
    ].flatMap((rule) => anchorRule(rule, base, turn));
  });
  if (turn.protect && turn.access.level !== "all")
    nameLeftOut(
      turn,
      emit,
      "the project",
      projectFiles(turn, [".grok/hooks"]).map(({ name }) => name),
    );
  const claude = claudeSettings(turn);
  const rules = [
    ...own,
    ...lists.flatMap((list) => claudeRules(claude, list, turn)),
    ...profileRules(turn, emit),
  ];
  return [
    ...new Set(rules.filter(({ tool }) => TOOLS.includes(tool) || tool.startsWith("mcp__")).map(formatRule)),
  ];
}

/** A turn has one sandbox profile, which is ours. The paths that the user's own would hide become rules. */
function profileRules(turn: Turn, emit: Emit): Rule[] {
  const profile = process.env.GROK_SANDBOX || read(inGrokHome("config.toml")).sandbox?.profile;
  if (!profile || turn.access.level === "all" || /^(off|workspace|devbox|read-only)$/.test(profile))
    return [];
  nameLeftOut(turn, emit, "your settings", [`the sandbox profile ${profile}`]);
  return [inGrokHome("sandbox.toml"), ...projectFiles(turn, [".grok/sandbox.toml"]).map(({ path }) => path)]
    .flatMap((path) => read(path).profiles?.[profile]?.deny ?? [])
    .flatMap((path) => [path, `${path}/**`])
    .flatMap((pattern) =>
      ["Read", "Edit"].flatMap((tool) => anchorRule({ tool, pattern }, turn.protect ?? turn.root, turn)),
    );
}
