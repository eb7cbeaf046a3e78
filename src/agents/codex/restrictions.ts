// A turn ignores config.toml, which can start MCP servers. What that file and the project's forbid is put back here.
import { existsSync, globSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../../store/files.ts";
import type { Emit } from "../adapter.ts";
import { keysSet, nameLeftOut, projectFiles } from "../restrictions/project-files.ts";
import type { Turn } from "../types.ts";
import { type CodexConfig, projectConfigs, userConfigPath } from "./config.ts";
import { codexHome } from "./definition.ts";
import { hiddenPaths } from "./hidden.ts";

const GUARDS = ["hooks.PreToolUse", "hooks.UserPromptSubmit"];
const GRANTS = ["mcp_servers", "sandbox_workspace_write.writable_roots"];
/** These can switch a skill off, or hold a search to some hosts. */
const LIMITS = ["skills.config", "tools.web_search.allowed_domains"];
const ONLY_FROM_THE_USER = [
  "features.network_proxy",
  "sandbox_workspace_write.network_access",
  "shell_environment_policy.set",
];
/** Codex refuses to start for an override that it does not know, so any other switch is only named. */
const SWITCHES = [
  "agents.enabled",
  ...[
    "shell_tool",
    "unified_exec",
    "view_image",
    "multi_agent",
    "apps",
    "plugins",
    "memories",
    "image_generation",
    "browser_use",
    "computer_use",
  ].map((name) => `features.${name}`),
];
const SECRET_NAME = /KEY|TOKEN|SECRET|PASS|CREDENTIAL/i;

export interface Restrictions {
  settings: Record<string, unknown>;
  /** Paths that no command may read, in the checkout and in the copy. */
  hidden: string[];
  /** The temporary folders that no command may write, as a permission profile names them. */
  closedTemp: string[];
  /** Whether the user lets commands use the network, and the project does not forbid it. */
  network: boolean;
}

export function restrictions(user: CodexConfig, turn: Turn, emit: Emit): Restrictions {
  const { level } = turn.access;
  const dropped = [...GUARDS, ...(level === "read-only" ? [] : GRANTS)];
  nameLeftOut(turn, emit, userConfigPath(), [
    ...keysSet(user, [...dropped, "otel", "model_catalog_json"]),
    ...overruled(user, turn),
  ]);
  const projects = projectConfigs(turn).map(({ name, config }) => {
    nameLeftOut(turn, emit, name, [
      ...keysSet(config, [...dropped, ...ONLY_FROM_THE_USER]),
      ...overruled(config, turn),
    ]);
    return config;
  });
  const unloaded = projectFiles(turn, [".codex/rules", ".codex/hooks.json"]).map(({ name }) => name);
  nameLeftOut(turn, emit, "the project", unloaded);
  if (
    level !== "all" &&
    /PreToolUse|UserPromptSubmit/.test(readIfPresent(join(codexHome(), "hooks.json")) ?? "")
  )
    nameLeftOut(turn, emit, codexHome(), ["hooks.json"]);

  const configs = [user, ...projects];
  const anyone = (test: (config: CodexConfig) => unknown) => configs.some(test) || undefined;
  const network = configs.map((config) => config.sandbox_workspace_write?.network_access);
  const noSlashTmp = anyone((config) => config.sandbox_workspace_write?.exclude_slash_tmp);
  const noTmpdir = anyone((config) => config.sandbox_workspace_write?.exclude_tmpdir_env_var);
  return {
    settings: {
      shell_environment_policy: environmentPolicy(configs, turn, emit),
      web_search:
        ["disabled", "cached"].find((mode) => anyone(({ web_search }) => web_search === mode)) ??
        user.web_search,
      ...Object.fromEntries(
        configs
          .flatMap(switchedOff)
          .filter((key) => SWITCHES.includes(key))
          .map((key) => [key, false]),
      ),
      "sandbox_workspace_write.exclude_slash_tmp": noSlashTmp,
      "sandbox_workspace_write.exclude_tmpdir_env_var": noTmpdir,
    },
    closedTemp: [...(noSlashTmp ? [":slash_tmp"] : []), ...(noTmpdir ? [":tmpdir"] : [])],
    hidden: hiddenPaths(configs, turn, emit),
    network: network[0] === true && !network.includes(false),
  };
}

function switchedOff(config: CodexConfig): string[] {
  return ["features", "tools", "agents"].flatMap((table) =>
    Object.entries(config[table] ?? {})
      .filter(([, value]) => value === false)
      // The switch for images has moved to the features.
      .map(([name]) => `${name === "view_image" ? "features" : table}.${name}`),
  );
}

/** Switches that cannot be carried, and limits under which a writing job could do nothing. */
function overruled(config: CodexConfig, { access, protect, root }: Turn): string[] {
  const limits = Object.entries({
    sandbox_mode: "read-only",
    default_permissions: ":read-only",
    approval_policy: "untrusted",
  })
    .filter(([key, value]) => access.level !== "read-only" && config[key] === value)
    .map(([key, value]) => `${key}="${value}"`);
  const offAnyway = [
    "features.unbounded_connection_retries",
    ...(access.level === "all" ? [] : ["features.hooks"]),
  ];
  const switches = switchedOff(config).filter((key) => ![...SWITCHES, ...offAnyway].includes(key));
  if (access.level !== "read-only") {
    if (Object(config.projects)[protect ?? root]?.trust_level === "untrusted")
      limits.push('trust_level="untrusted"');
    limits.push(...keysSet(config, [...LIMITS, ...(access.level === "all" ? ["apps", "plugins"] : [])]));
  }
  return [...limits, ...switches.map((key) => `${key}=false`)];
}

/** The strictest of each part. Only the user's own policy may set variables. */
function environmentPolicy(configs: CodexConfig[], turn: Turn, emit: Emit): object | undefined {
  const policies = configs.map((config) => config.shell_environment_policy ?? {});
  const patterns = (list: "exclude" | "include_only") =>
    policies.map(({ filters = {}, ...policy }) => [
      ...(policy[list] ?? []),
      ...Object.keys(filters).filter((pattern) => list.startsWith(filters[pattern] ?? "?")),
    ]);
  const [only, ...further] = patterns("include_only").filter((list) => list.length > 0);
  if (further.length > 0) nameLeftOut(turn, emit, "the project", ["shell_environment_policy.include_only"]);
  // Any user can read a process's arguments.
  const { secret = [], plain = [] } = Object.groupBy(
    Object.entries(policies[0]?.set ?? {}),
    ([name, value]) => (SECRET_NAME.test(name) || /:\/\/[^/]*@/.test(value) ? "secret" : "plain"),
  );
  nameLeftOut(
    turn,
    emit,
    userConfigPath(),
    secret.map(([name]) => `shell_environment_policy.set.${name}`),
  );
  return {
    inherit: ["none", "core"].find((level) => policies.some(({ inherit }) => inherit === level)),
    ignore_default_excludes: policies.some((policy) => policy.ignore_default_excludes === false)
      ? false
      : undefined,
    exclude: [...patterns("exclude").flat(), "CLAUDOR_PROVIDER_*"],
    include_only: only,
    set: Object.fromEntries(plain),
  };
}

export function ruleFiles(): string[] {
  return globSync("*.rules", { cwd: join(codexHome(), "rules") });
}

/** Whether a reviewer must go without the user's rules: one that allows runs its command outside the sandbox. */
export function mustIgnoreRules(turn: Turn, emit: Emit): boolean {
  const folder = join(codexHome(), "rules");
  const text = ruleFiles()
    .map((name) => readIfPresent(join(folder, name))?.replace(/^\s*#.*/gm, ""))
    .join("\n");
  const forbids = text
    .split(/\bprefix_rule\b/)
    .slice(1)
    .map((rule) => /\bdecision\s*=\s*["'](forbidden|prompt)["']/.test(rule));
  if (!forbids.includes(true)) return true;
  if (!forbids.includes(false) && !existsSync("/etc/codex/rules")) return false;
  nameLeftOut(turn, emit, folder, ["the rules that forbid commands"]);
  return true;
}
