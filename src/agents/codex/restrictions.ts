// A turn ignores config.toml, which can start MCP servers. What that file and the project's forbid is put back here.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../../store/files.ts";
import type { Emit } from "../adapter.ts";
import { guardEvents } from "../restrictions/guard-hooks.ts";
import { keysSet, nameLeftOut, projectFiles } from "../restrictions/project-files.ts";
import type { Turn } from "../types.ts";
import { type CodexConfig, projectConfigs, userConfigPath } from "./config.ts";
import { codexHome } from "./definition.ts";
import { hiddenPaths } from "./hidden.ts";
import { isUntrusted, limits, unknownKeys } from "./limits.ts";
import { isForbidding, readWithoutComments, ruleFiles, splitAtRules, userRulesFolder } from "./rules.ts";

const GRANTS = ["sandbox_workspace_write.writable_roots"];
const ONLY_FROM_THE_USER = [
  "features.network_proxy",
  "sandbox_workspace_write.network_access",
  "shell_environment_policy.set",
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

function ownHooks(): unknown {
  try {
    return JSON.parse(readIfPresent(join(codexHome(), "hooks.json")) ?? "{}").hooks;
  } catch {
    // Codex cannot load them either.
    return undefined;
  }
}

export function restrictions(user: CodexConfig, turn: Turn, emit: Emit): Restrictions {
  const { level } = turn.access;
  const dropped = level === "read-only" ? [] : GRANTS;
  nameLeftOut(turn, emit, userConfigPath(), [
    ...guardEvents(user.hooks),
    ...keysSet(user, [...dropped, "otel", "model_catalog_json"]),
    ...overruled(user, turn),
    ...unknownKeys(user, true, turn),
  ]);
  const projects = projectConfigs(turn);
  for (const { name, config } of projects) {
    nameLeftOut(turn, emit, name, [
      ...guardEvents(config.hooks),
      ...keysSet(config, [...dropped, ...ONLY_FROM_THE_USER]),
      ...overruled(config, turn),
      ...unknownKeys(config, false, turn),
    ]);
  }
  const unloaded = projectFiles(turn, [".codex/rules", ".codex/hooks.json"]).map(({ name }) => name);
  nameLeftOut(turn, emit, "the project", unloaded);
  if (level !== "all" && guardEvents(ownHooks()).length > 0)
    nameLeftOut(turn, emit, codexHome(), ["hooks.json"]);

  const configs = [user, ...projects.map(({ config }) => config)];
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
      ...limits([{ path: userConfigPath(), config: user }, ...projects], turn),
      "sandbox_workspace_write.exclude_slash_tmp": noSlashTmp,
      "sandbox_workspace_write.exclude_tmpdir_env_var": noTmpdir,
    },
    closedTemp: [...(noSlashTmp ? [":slash_tmp"] : []), ...(noTmpdir ? [":tmpdir"] : [])],
    hidden: hiddenPaths(configs, turn, emit),
    network: network[0] === true && !network.includes(false),
  };
}

/** Servers, and limits under which a writing job could do nothing. */
function overruled(config: CodexConfig, turn: Turn): string[] {
  if (turn.access.level === "read-only") return [];
  const modes = {
    sandbox_mode: "read-only",
    default_permissions: ":read-only",
    approval_policy: "untrusted",
  };
  const hasServer = Object.values(config.mcp_servers ?? {}).some(
    (server) => Object(server).enabled !== false,
  );
  return [
    ...(hasServer ? ["mcp_servers"] : []),
    ...Object.entries(modes)
      .filter(([key, value]) => config[key] === value)
      .map(([key, value]) => `${key}="${value}"`),
    ...(isUntrusted(config, turn) ? ['trust_level="untrusted"'] : []),
    ...keysSet(config, turn.access.level === "all" ? ["apps", "plugins"] : []),
  ];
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

/** Whether a reviewer must go without the user's rules: one that allows runs its command outside the sandbox. */
export function mustIgnoreRules(turn: Turn, emit: Emit): boolean {
  const folder = userRulesFolder();
  const text = ruleFiles(folder).map(readWithoutComments).join("\n");
  const forbids = splitAtRules(text).slice(1).map(isForbidding);
  if (!forbids.includes(true)) return true;
  if (!forbids.includes(false) && !existsSync("/etc/codex/rules")) return false;
  nameLeftOut(turn, emit, folder, ["the rules that forbid commands"]);
  return true;
}
