import { join } from "node:path";
import * as z from "zod/mini";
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
  features: z.optional(Table),
  default_permissions: Text,
  permissions: z.optional(
    z.record(z.string(), z.looseObject({ extends: Text, filesystem: z.optional(Table) })),
  ),
});
export type CodexConfig = z.infer<typeof Config>;

export const userConfigPath = (): string => join(codexHome(), "config.toml");

export function readCodexConfig(path: string): CodexConfig {
  return readUserConfig(path, (text) => Config.parse(Bun.TOML.parse(text)));
}

/** The user's config.toml, under the profile that it selects. */
export function userConfig(): CodexConfig {
  const config = readCodexConfig(userConfigPath());
  if (!config.profile) return config;
  const ownFile = readCodexConfig(join(codexHome(), `${config.profile}.config.toml`));
  return Config.parse([config.profiles?.[config.profile] ?? {}, ownFile].reduce(overlay, config));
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
export function keyVariables({ model_provider: name = "openai", model_providers }: CodexConfig): string[] {
  const { env_key, env_http_headers = {} } = model_providers?.[name] ?? {};
  return [
    ...(env_key ? [env_key] : []),
    ...Object.values(env_http_headers),
    ...(name.startsWith("amazon-bedrock") ? ["AWS_BEARER_TOKEN_BEDROCK"] : []),
  ];
}
