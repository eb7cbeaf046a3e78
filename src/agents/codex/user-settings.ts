import { variablesNamed } from "../credentials.ts";
import { type CodexConfig, chosenProvider, keyVariables } from "./config.ts";

/** What decides which server answers, how, and as whom. Nothing here lets the agent do more. */
export const CARRIED = [
  "model",
  "model_reasoning_effort",
  "model_reasoning_summary",
  "model_verbosity",
  "model_context_window",
  "model_auto_compact_token_limit",
  "service_tier",
  "model_provider",
  "openai_base_url",
  "chatgpt_base_url",
  "cli_auth_credentials_store",
  "forced_login_method",
  "forced_chatgpt_workspace_id",
  "analytics",
  "history",
];

/** The part of config.toml that a turn needs although it ignores that file, which can start MCP servers. */
export function userSettings(config: CodexConfig): {
  settings: Record<string, unknown>;
  env: Record<string, string>;
} {
  const env = variablesNamed(keyVariables(config));
  const settings = Object.fromEntries(CARRIED.map((key) => [key, config[key]]));
  const { name, settings: chosen } = chosenProvider(config);
  if (!chosen) return { settings, env };

  // Any user can read a process's arguments, so literal credentials travel as variables.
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
