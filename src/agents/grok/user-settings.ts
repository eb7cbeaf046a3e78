import * as z from "zod/mini";
import type { Emit } from "../adapter.ts";
import { claudeRefusals, claudeSettings, guardHooks } from "../restrictions/claude-settings.ts";
import { refuseGateway } from "../restrictions/gateway.ts";
import { anchorRule, formatRule, inheritedRules, parseRule, type Rule } from "../restrictions/path-rules.ts";
import { keysSet, nameLeftOut, otherKeys, projectFiles, words } from "../restrictions/project-files.ts";
import type { Turn, Whereabouts } from "../types.ts";
import { readUserConfig } from "../user-config.ts";
import { CONFIG_FILE, inGrokHome } from "./definition.ts";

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
  tools: z.optional(z.looseObject({ respect_gitignore: z.optional(z.boolean()) })),
  sandbox: z.optional(z.object({ profile: Text, auto_allow_bash: z.optional(z.boolean()) })),
  profiles: z.optional(z.record(z.string(), z.object({ deny: List }))),
  mcp_servers: z.optional(z.record(z.string(), z.unknown())),
  plugins: z.optional(z.looseObject({ disabled: List })),
  model: z.optional(z.record(z.string(), z.unknown())),
});

/** The tools that a rule can name. */
const TOOLS = ["Bash", "Read", "Edit", "Write", "Grep", "MCPTool", "WebFetch", "WebSearch"];

/** Of a project's keys, those that are carried, checked or only for looks. */
const KNOWN =
  words(`permission.allow permission.deny permission.ask permission.rules mcp_servers plugins.disabled
  model endpoints ui hints`);

const read = (path: string) => readUserConfig(path, (text) => Config.parse(Bun.TOML.parse(text)));

export function checkGateway(where: Whereabouts): void {
  const ownFile = inGrokHome("config.toml");
  const servers = ({ model = {}, endpoints }: z.infer<typeof Config>): Record<string, unknown> => ({
    ...Object.fromEntries(Object.entries(Object(endpoints)).map(([key, url]) => [`endpoints.${key}`, url])),
    ...Object.fromEntries(
      Object.entries(model).map(([id, each]) => [`model.${id}.base_url`, Object(each).base_url]),
    ),
  });
  const own = servers(read(ownFile));
  for (const { path, name } of projectFiles(where, [CONFIG_FILE])) {
    const others = Object.entries(servers(read(path))).filter(([key, url]) => url && url !== own[key]);
    refuseGateway(
      name,
      others.map(([key]) => key),
      ownFile,
    );
  }
}

/** The variables that hold the keys of the user's own models, or of one, whichever vendor's they look like. */
export function keyVariables(only?: string): string[] {
  return Object.entries(read(inGrokHome("config.toml")).model ?? {})
    .filter(([id]) => only === undefined || id === only)
    .flatMap(([, model]) => Object(model).env_key ?? []);
}

/** What Grok's own settings forbid. Nobody is there to ask, so a rule to ask forbids too. */
export function grokRules(where: Whereabouts): Rule[] {
  const user = { path: inGrokHome("config.toml"), base: where.protect ?? where.root };
  const rules = [user, ...projectFiles(where, [CONFIG_FILE])].flatMap(({ path, base }) => {
    const { deny = [], ask = [], rules = [] } = read(path).permission ?? {};
    const spelledOut = rules
      .filter(({ action }) => action === "deny" || action === "ask")
      .flatMap(({ tool = "any", pattern }) =>
        TOOLS.filter((known) => tool === "any" || known.toLowerCase().startsWith(tool)).map((known) => ({
          tool: known,
          pattern,
        })),
      );
    return [...[...deny, ...ask].map(parseRule), ...spelledOut].flatMap((rule) =>
      anchorRule(rule, base, where),
    );
  });
  return [...rules, ...profileRules(where)];
}

/** The plugins that the project turns off, and the servers that it turns off or, unless its own are loaded, replaces. */
export function switchedOff(turn: Turn): { servers: string[]; plugins: string[] } {
  const configs = projectFiles(turn, [CONFIG_FILE]).map(({ path }) => read(path));
  const usual = read(inGrokHome("config.toml")).mcp_servers ?? {};
  const servers = Object.entries(Object.assign({}, ...configs.map(({ mcp_servers }) => mcp_servers)))
    .filter(
      ([name, server]) =>
        Object(server).enabled === false ||
        (turn.access.level !== "all" && name in usual && !Bun.deepEquals(server, usual[name])),
    )
    .map(([name]) => name);
  return { servers, plugins: configs.flatMap(({ plugins }) => plugins?.disabled ?? []) };
}

/** What Grok's and Claude Code's settings forbid. */
export function denyRules(turn: Turn, emit: Emit): string[] {
  const { protect, access } = turn;
  if (protect && access.level === "default")
    for (const { path, name } of projectFiles(turn, [CONFIG_FILE])) {
      const config = read(path);
      const hasServer = Object.values(config.mcp_servers ?? {}).some(
        (server) => Object(server).enabled !== false,
      );
      nameLeftOut(turn, emit, name, [
        ...keysSet(config, ["permission.allow", ...(hasServer ? ["mcp_servers"] : [])]),
        ...otherKeys(config, KNOWN),
      ]);
    }
  if (protect && access.level !== "all")
    nameLeftOut(
      turn,
      emit,
      "the project",
      projectFiles(turn, [".grok/hooks"]).map(({ name }) => name),
    );
  // Grok would run Claude Code's hooks too, but for the switch that keeps it out of claudor's.
  for (const file of claudeSettings(turn)) nameLeftOut(turn, emit, file.name, guardHooks(file, turn));
  const profile = ownProfile();
  if (profile && profile !== access.level)
    nameLeftOut(turn, emit, "your settings", [`the sandbox profile ${profile}`]);
  if (access.level === "default" && read(inGrokHome("config.toml")).sandbox?.auto_allow_bash === false)
    nameLeftOut(turn, emit, "your settings", ["sandbox.auto_allow_bash"]);
  return [...grokRules(turn), ...claudeRefusals(turn), ...inheritedRules(turn)]
    .filter(({ tool }) => TOOLS.includes(tool) || tool.startsWith("mcp__"))
    .map(formatRule);
}

export function respectsGitignore(): boolean {
  const forced = process.env.GROK_RESPECT_GITIGNORE ?? "";
  if (/^(0|false)$/i.test(forced)) return false;
  return /^(1|true)$/i.test(forced) || !!read(inGrokHome("config.toml")).tools?.respect_gitignore;
}

const chosenProfile = (): string | undefined =>
  process.env.GROK_SANDBOX || read(inGrokHome("config.toml")).sandbox?.profile;

export function requiresSandbox(): string | undefined {
  const profile = chosenProfile();
  return profile && profile !== "off" ? `your sandbox profile ${profile}` : undefined;
}

function ownProfile(): string | null {
  const profile = chosenProfile();
  return !profile || /^(off|workspace|devbox)$/.test(profile) ? null : profile;
}

/** A turn has one sandbox profile, which is ours. The paths that the user's own would hide become rules. */
function profileRules(where: Whereabouts): Rule[] {
  const profile = ownProfile();
  if (!profile) return [];
  return [inGrokHome("sandbox.toml"), ...projectFiles(where, [".grok/sandbox.toml"]).map(({ path }) => path)]
    .flatMap((path) => read(path).profiles?.[profile]?.deny ?? [])
    .flatMap((path) => [path, `${path}/**`])
    .flatMap((pattern) =>
      ["Read", "Edit"].flatMap((tool) => anchorRule({ tool, pattern }, where.protect ?? where.root, where)),
    );
}
