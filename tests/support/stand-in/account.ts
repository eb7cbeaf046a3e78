import { print } from "./io.ts";

export const VERSION = "2026.11.22-e9042b2";
export const NOT_SIGNED_IN =
  "Error: Authentication required. Please run 'agent login' first, or set CURSOR_API_KEY environment variable.";
const EMAIL = "user@example.com";

const GROK_EFFORTS = { low: "Low", medium: "Medium", high: "High", xhigh: "Extra High" };
export const MODELS: Record<string, string> = {
  auto: "Auto",
  "composer-2.5": "Composer 2.5",
  "composer-2.5-fast": "Composer 2.5 Fast",
  ...Object.fromEntries(
    Object.entries(GROK_EFFORTS).flatMap(([id, label]) => [
      [`grok-4.7-${id}`, `Grok 4.7 256K ${label}`],
      [`grok-4.7-${id}-fast`, `Grok 4.7 256K ${label} Fast`],
    ]),
  ),
  "cursor-grok-4.6-high": "Cursor Grok 4.6 High",
  "gpt-5-mini": "GPT-5 Mini",
  "gpt-5.6-sol-high": "GPT-5.6 Sol High",
  "gemini-3.8-flash-high": "Gemini 3.8 Flash High",
  "claude-opus-5-5-high": "Claude Opus 5.5 High",
  "claude-fable-5-1-high": "Claude Fable 5.1 High",
  "claude-4.6-sonnet-medium": "Claude 4.6 Sonnet Medium",
};

export function unknownModel(model: string): string {
  return `Cannot use this model: ${model}. Available models: ${Object.keys(MODELS).join(", ")}`;
}

/** Runs a subcommand and exits; returns if `name` is not one. */
export function runSubcommand(name: string, { json, signedIn }: { json: boolean; signedIn: boolean }): void {
  const status = {
    status: signedIn ? "authenticated" : "unauthenticated",
    isAuthenticated: signedIn,
    hasAccessToken: signedIn,
    hasRefreshToken: signedIn,
    ...(signedIn ? { userInfo: { email: EMAIL } } : { message: "Not logged in" }),
  };
  const about = { cliVersion: VERSION, model: "Composer 2.5", subscriptionTier: signedIn ? "Pro" : null };
  const rows = Object.entries(MODELS).map(
    ([id, label]) =>
      `${id} - ${label}${{ auto: " (default)", "composer-2.5": " (current)" }[id] ?? "\u200b"}`,
  );
  const output = new Map([
    ["status", json ? JSON.stringify(status) : signedIn ? `✓ Logged in as ${EMAIL}` : "Not logged in"],
    ["about", json ? JSON.stringify(about) : `CLI Version  ${VERSION}`],
    ["models", ["Available models", "", ...rows, "", "Tip: use --model <id> to switch."].join("\n")],
    ["mcp", "No MCP servers configured (expected in .cursor/mcp.json or ~/.cursor/mcp.json)"],
    ["create-chat", crypto.randomUUID()],
    ["logout", "Logged out"],
  ]).get(name);
  if (output === undefined) return;
  const refused = name === "models" && !signedIn;
  print(refused ? NOT_SIGNED_IN : output, refused ? 2 : 1);
  process.exit(refused ? 1 : 0);
}
