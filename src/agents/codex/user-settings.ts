import { join } from "node:path";
import * as z from "zod/mini";
import { readUserConfig } from "../user-config.ts";
import { codexHome } from "./definition.ts";

/** What decides which server answers, and as whom. Nothing here lets the agent do more. */
const CARRIED = [
  "model",
  "model_reasoning_effort",
  "model_provider",
  "openai_base_url",
  "chatgpt_base_url",
  "cli_auth_credentials_store",
  "forced_login_method",
  "forced_chatgpt_workspace_id",
  "analytics",
];

const Headers = z.optional(z.record(z.string(), z.string()));
const Provider = z.looseObject({
  experimental_bearer_token: z.optional(z.string()),
  http_headers: Headers,
  env_http_headers: Headers,
});
const Config = z.looseObject({
  model_provider: z.optional(z.string()),
  model_providers: z.optional(z.record(z.string(), Provider)),
});

/** The part of config.toml that a turn needs although it ignores that file, which can start MCP servers. */
export function userSettings(): { settings: Record<string, unknown>; env: Record<string, string> } {
  const config = readUserConfig(join(codexHome(), "config.toml"), (text) =>
    Config.parse(Bun.TOML.parse(text)),
  );
  const settings = Object.fromEntries(CARRIED.map((key) => [key, config[key]]));
  const name = config.model_provider ?? "openai";
  const chosen = config.model_providers?.[name];
  if (!chosen) return { settings, env: {} };

  // Any user can read a process's arguments, so literal credentials travel as variables.
  const env: Record<string, string> = {};
  const asVariable = (secret: string) => {
    const variable = `CLAUDOR_PROVIDER_${Object.keys(env).length}_API_KEY`;
    env[variable] = secret;
    return variable;
  };
  const { experimental_bearer_token: token, http_headers = {}, ...provider } = chosen;
  if (token) provider.env_key ??= asVariable(token);
  for (const [header, value] of Object.entries(http_headers)) {
    provider.env_http_headers = { [header]: asVariable(value), ...provider.env_http_headers };
  }
  return { settings: { ...settings, model_providers: { [name]: provider } }, env };
}
