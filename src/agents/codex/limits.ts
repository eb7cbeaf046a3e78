// What Codex's settings switch off or narrow, other than paths, variables and the network.
import { dirname, resolve } from "node:path";
import { inBothPlaces } from "../restrictions/path-rules.ts";
import { otherKeys, projectPaths, valueAt, words } from "../restrictions/project-files.ts";
import type { Turn } from "../types.ts";
import type { CodexConfig } from "./config.ts";
import { CARRIED } from "./user-settings.ts";

/** Codex refuses to start for an override that it does not know, so any other switch is only named. */
const SWITCHES = [
  ...words(`agents.enabled analytics.enabled feedback.enabled skills.bundled.enabled skills.include_instructions
    memories.generate_memories memories.use_memories include_apps_instructions include_environment_context`),
  ...words(`shell_tool unified_exec view_image multi_agent apps plugins memories image_generation browser_use
    computer_use fast_mode goals shell_snapshot skill_mcp_dependency_install tool_suggest`).map(
    (name) => `features.${name}`,
  ),
];

/** Carried or named elsewhere. */
const SETTLED =
  words(`profile profiles projects model_providers shell_environment_policy sandbox_workspace_write
  sandbox_mode approval_policy allow_login_shell default_permissions permissions web_search mcp_servers hooks apps
  plugins otel model_catalog_json tools.view_image tools.web_search.allowed_domains skills.config
  features.network_proxy features.unbounded_connection_retries`);

const HARMLESS =
  words(`$schema check_for_update_on_startup desktop disable_paste_burst file_opener hide_agent_reasoning
  marketplaces notice notify personality plan_mode_reasoning_effort review_model show_raw_agent_reasoning
  suppress_unstable_features_warning tool_output_token_limit tui windows`);

export interface ConfigFile {
  path: string;
  config: CodexConfig;
}

/** As overrides. The user's file comes first. */
export function limits(files: ConfigFile[], turn: Turn): Record<string, unknown> {
  const values = (key: string): unknown[] => files.flatMap(({ config }) => valueAt(config, key) ?? []);
  const off = SWITCHES.filter((key) => values(key).includes(false));
  // The switch for images has moved to the features.
  if (values("tools.view_image").includes(false)) off.push("features.view_image");
  // Their tables also grant, so one that holds anything back turns off the whole feature.
  for (const table of ["apps", "plugins"])
    if (/":false|"disabled_tools"|"enabled_tools"/.test(JSON.stringify(values(table))))
      off.push(`features.${table}`);

  const skills = files.flatMap(({ path: file, config }) =>
    (config.skills?.config ?? [])
      .filter(({ enabled }) => enabled === false)
      .flatMap(({ name, path }): object[] =>
        path
          ? inBothPlaces(path, resolve(dirname(file)), turn).map((path) => ({ path }))
          : name
            ? [{ name }]
            : [],
      )
      .map((skill) => ({ ...skill, enabled: false })),
  );
  const [hosts, ...further] = files
    .map(({ config }) => valueAt(config, "tools.web_search.allowed_domains"))
    .filter((list) => Array.isArray(list));
  const shared = hosts?.filter((host) => further.every((list) => list.includes(host)));
  const sizes = [...values("project_doc_max_bytes"), ...(isUntrusted(files[0]?.config, turn) ? [0] : [])];
  return {
    ...Object.fromEntries(off.map((key) => [key, false])),
    "skills.config": skills.length > 0 ? skills : undefined,
    "tools.web_search.allowed_domains": shared?.length ? shared : undefined,
    ...(hosts?.length && !shared?.length && { web_search: "disabled" }),
    "history.persistence": values("history.persistence").find((value) => value === "none"),
    project_doc_max_bytes: sizes.length > 0 ? Math.min(...sizes.map(Number)) : undefined,
  };
}

/** Codex does not read the instructions of such a project. */
export function isUntrusted(user: CodexConfig | undefined, turn: Turn): boolean {
  const levels = projectPaths(turn).map((folder) => Object(user?.projects)[folder]?.trust_level);
  return levels.findLast(Boolean) === "untrusted";
}

/** The keys that no list knows. Of the user's own file and of the features, only those that are switched off. */
export function unknownKeys(config: CodexConfig, isUsers: boolean, { access }: Turn): string[] {
  const known = [
    ...[...SWITCHES, ...SETTLED, ...HARMLESS, ...CARRIED, "project_doc_max_bytes"],
    ...(access.level === "all" ? [] : ["features.hooks"]),
  ];
  const falseIn = (key: string): string[] => {
    const value = valueAt(config, key);
    if (typeof value !== "object") return value === false ? [`${key}=false`] : [];
    return Object.keys(value ?? {}).flatMap((name) => falseIn(`${key}.${name}`));
  };
  return otherKeys(config, known).flatMap((key) =>
    isUsers || key.startsWith("features.") || valueAt(config, key) === false ? falseIn(key) : key,
  );
}
