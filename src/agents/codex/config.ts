import { join } from "node:path";
import * as z from "zod/mini";
import { refuseGateway } from "../restrictions/gateway.ts";
import { inBothPlaces, type Rule, treesOf } from "../restrictions/path-rules.ts";
import { projectFiles } from "../restrictions/project-files.ts";
import type { Whereabouts } from "../types.ts";
import { readUserConfig } from "../user-config.ts";
import { codexHome } from "./definition.ts";

const Text = z.optional(z.string());
const Switch = z.optional(z.boolean());
const List = z.optional(z.array(z.string()));
const Texts = z.optional(z.record(z.string(), z.string()));
const Table = z.record(z.string(), z.unknown());

const Config = z.looseObject({
  profile: Text,
  profiles: z.optional(z.record(z.string(), Table)),
  model_provider: Text,
  model_providers: z.optional(
    z.record(
      z.string(),
      z.looseObject({
        env_key: Text,
        experimental_bearer_token: Text,
        http_headers: Texts,
        env_http_headers: Texts,
      }),
    ),
  ),
  shell_environment_policy: z.optional(
    z.object({
      inherit: Text,
      ignore_default_excludes: Switch,
      exclude: List,
      include_only: List,
      filters: Texts,
      set: Texts,
    }),
  ),
  sandbox_workspace_write: z.optional(
    z.looseObject({ network_access: Switch, exclude_slash_tmp: Switch, exclude_tmpdir_env_var: Switch }),
  ),
  project_doc_max_bytes: z.optional(z.int()),
  skills: z.optional(
    z.looseObject({ config: z.optional(z.array(z.object({ name: Text, path: Text, enabled: Switch }))) }),
  ),
  features: z.optional(Table),
  mcp_servers: z.optional(Table),
  default_permissions: Text,
  permissions: z.optional(
    z.record(z.string(), z.looseObject({ extends: Text, filesystem: z.optional(Table) })),
  ),
});
export type CodexConfig = z.infer<typeof Config>;

export const userConfigPath = (): string => join(codexHome(), "config.toml");

function readCodexConfig(path: string): CodexConfig {
  return readUserConfig(path, (text) => Config.parse(Bun.TOML.parse(text)));
}

/** The user's config.toml, under the profile that it selects. */
export function userConfig(): CodexConfig {
  const config = readCodexConfig(userConfigPath());
  if (!config.profile) return config;
  const ownFile = readCodexConfig(join(codexHome(), `${config.profile}.config.toml`));
  return Config.parse([config.profiles?.[config.profile] ?? {}, ownFile].reduce(overlay, config));
}

export function projectConfigs(where: Whereabouts): { path: string; name: string; config: CodexConfig }[] {
  return projectFiles(where, [".codex/config.toml"])
    .filter(({ path }) => path !== userConfigPath())
    .map(({ path, name }) => ({ path, name, config: readCodexConfig(path) }));
}

/** The provider that a turn talks to. It has `settings` if the user has defined it. */
export function chosenProvider({ model_provider: name = "openai", model_providers }: CodexConfig) {
  return { name, settings: model_providers?.[name] };
}

export function checkGateway(user: CodexConfig, where: Whereabouts): void {
  const provider = chosenProvider(user).name;
  const route = (config: CodexConfig): Record<string, unknown> => ({
    model_provider: config.model_provider,
    openai_base_url: config.openai_base_url,
    chatgpt_base_url: config.chatgpt_base_url,
    [`model_providers.${provider}.base_url`]: config.model_providers?.[provider]?.base_url,
  });
  const own = route({ ...user, model_provider: provider });
  for (const { name, config } of projectConfigs(where)) {
    const others = Object.entries(route(config)).filter(([key, value]) => value && value !== own[key]);
    refuseGateway(
      name,
      others.map(([key]) => key),
      userConfigPath(),
    );
  }
}

interface Profile {
  name: string;
  /** In the checkout and in the copy. */
  denied: string[];
  /** Whether it does more than deny paths, or starts from no writes at all. */
  hasMore: boolean;
}

/** The permission profiles in force, with those that they extend. */
export function chosenProfiles(configs: CodexConfig[], where: Whereabouts, writes = false): Profile[] {
  const chosen = new Set(configs.flatMap(({ default_permissions }) => default_permissions ?? []));
  const profiles: Profile[] = [];
  for (const name of chosen) {
    for (const profile of configs.map(({ permissions }) => permissions?.[name])) {
      if (!profile) continue;
      if (profile.extends) chosen.add(profile.extends);
      const entries = Object.entries(profile.filesystem ?? {}).flatMap(([path, access]) =>
        typeof access === "object" && access
          ? Object.entries(access).map(([inner, each]) => [join(path, inner), each])
          : [[path, access]],
      );
      const denied = entries
        .filter(([, access]) => access === "deny" || access === "none")
        .map(([path]) => `${path}`.replace(/^:(workspace|project)_roots/, "."))
        .filter((path) => !path.startsWith(":"));
      profiles.push({
        name,
        denied: denied.flatMap((path) => inBothPlaces(path, where.protect ?? where.root, where)),
        hasMore:
          denied.length < entries.length || !!profile.network || (writes && profile.extends === ":read-only"),
      });
    }
  }
  return profiles;
}

/** A profile may deny a folder around the project and grant the project back, which no rule can say. */
export function codexDenials(where: Whereabouts): Rule[] {
  return chosenProfiles([userConfig(), ...projectConfigs(where).map(({ config }) => config)], where)
    .flatMap(({ denied }) => denied)
    .filter((path) => !treesOf(where).some((tree) => `${tree}/`.startsWith(path.replace(/\/?$/, "/"))))
    .map((pattern) => ({ tool: "Read", pattern }));
}

function overlay(under: unknown, over: unknown): unknown {
  const [lower, upper] = [Table.safeParse(under).data, Table.safeParse(over).data];
  if (!lower || !upper) return over;
  return {
    ...lower,
    ...Object.fromEntries(Object.entries(upper).map(([key, value]) => [key, overlay(lower[key], value)])),
  };
}

/** The variables that the chosen provider reads, whichever vendor's they look like. */
export function keyVariables(config: CodexConfig): string[] {
  const { name, settings } = chosenProvider(config);
  const { env_key, env_http_headers = {} } = settings ?? {};
  return [
    ...(env_key ? [env_key] : []),
    ...Object.values(env_http_headers),
    ...(name.startsWith("amazon-bedrock") ? ["AWS_BEARER_TOKEN_BEDROCK"] : []),
  ];
}
