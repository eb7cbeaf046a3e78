import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Emit } from "../adapter.ts";
import { type ClaudeSettings, claudeRules, claudeSettings } from "../restrictions/claude-settings.ts";
import { formatRule, inBothPlaces, takesPaths } from "../restrictions/path-rules.ts";
import { keysSet, nameLeftOut } from "../restrictions/project-files.ts";
import type { Turn } from "../types.ts";

const ROUTING = [
  "apiKeyHelper",
  "awsAuthRefresh",
  "awsCredentialExport",
  "gcpAuthRefresh",
  "forceLoginMethod",
  "forceLoginOrgUUID",
  "modelOverrides",
  "availableModels",
  // These can guard what is read, too.
  "hooks.PreToolUse",
  "hooks.UserPromptSubmit",
];
const GRANTS = [
  "permissions.allow",
  "permissions.additionalDirectories",
  "hooks.PermissionRequest",
  "sandbox.excludedCommands",
  "sandbox.filesystem.allowWrite",
  "sandbox.network.allowedDomains",
];
const ROUTING_VARIABLE = /^(ANTHROPIC_|AWS_|CLOUD_ML_|CLAUDE_CODE_(USE_|CLIENT_|OAUTH_))|_PROXY$|CA_CERTS$/i;

/** What the user's, the project's and the local settings forbid, in the form of `--settings`. */
export function restrictions(turn: Turn, emit: Emit) {
  const files = claudeSettings(turn);
  for (const file of files.slice(1)) nameLeftOut(turn, emit, file.name, leftOut(file, files[0], turn));

  const all = <Item>(pick: (file: ClaudeSettings) => Item[] | undefined): Item[] => [
    ...new Set(files.flatMap((file) => pick(file) ?? [])),
  ];
  const rules = (list: "deny" | "ask") => [
    ...new Set([
      // As written too, since only Claude Code knows all that a relative path matches.
      ...all(({ settings }) => settings.permissions?.[list]?.filter((rule) => /^\w+\([^/~!]/.test(rule))),
      ...claudeRules(files, list, turn).map(({ tool, pattern }) =>
        formatRule({ tool, pattern: pattern && takesPaths(tool) ? `/${pattern}` : pattern }),
      ),
    ]),
  ];
  const paths = (list: "denyRead" | "denyWrite") =>
    all(({ settings, base }) =>
      settings.sandbox?.filesystem?.[list]?.flatMap((path) => inBothPlaces(path, base, turn)),
    );
  const switchedOn = (key: string) => files.map(({ settings }) => settings.permissions?.[key]).find(Boolean);
  const credentials = {
    files: all(({ settings, base }) =>
      settings.sandbox?.credentials?.files
        ?.flatMap(({ mode, path }) => (mode === "deny" && path ? inBothPlaces(path, base, turn) : []))
        .map((path) => ({ path, mode: "deny" })),
    ),
    envVars: all(({ settings }) =>
      settings.sandbox?.credentials?.envVars?.filter(({ mode }) => mode === "deny"),
    ),
  };
  return {
    deniedMcpServers: all(({ settings }) => settings.deniedMcpServers),
    permissions: {
      deny: rules("deny"),
      ask: rules("ask"),
      disableBypassPermissionsMode: switchedOn("disableBypassPermissionsMode"),
      blockReadsOutsideWorkingDirectories: switchedOn("blockReadsOutsideWorkingDirectories"),
    },
    sandbox: {
      filesystem: { denyRead: paths("denyRead"), denyWrite: paths("denyWrite") },
      network: { deniedDomains: all(({ settings }) => settings.sandbox?.network?.deniedDomains) },
      ...(credentials.files.length + credentials.envVars.length > 0 && { credentials }),
    },
  };
}

function leftOut({ settings, name }: ClaudeSettings, user: ClaudeSettings | undefined, turn: Turn): string[] {
  if (turn.access.level === "all" && existsSync(join(turn.root, name))) return [];
  const inForce = { ...process.env, ...user?.settings.env };
  const variables = Object.entries(settings.env ?? {})
    .filter(([variable, value]) => ROUTING_VARIABLE.test(variable) && `${value}` !== `${inForce[variable]}`)
    .map(([variable]) => `env.${variable}`);
  return [
    ...variables,
    ...keysSet(settings, [...ROUTING, ...(turn.access.level === "default" ? GRANTS : [])]),
  ];
}
