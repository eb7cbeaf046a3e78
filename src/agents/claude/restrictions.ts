import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Emit } from "../adapter.ts";
import {
  type ClaudeSettings,
  claudeRules,
  claudeSettings,
  guardHooks,
} from "../restrictions/claude-settings.ts";
import { borrowedReads, nameReadable } from "../restrictions/denied-reads.ts";
import { formatRule, inBothPlaces, inheritedRules, takesPaths } from "../restrictions/path-rules.ts";
import { keysSet, nameLeftOut } from "../restrictions/project-files.ts";
import type { Turn } from "../types.ts";
import { ROUTING_VARIABLE } from "./gateway.ts";

const ROUTING = [
  "apiKeyHelper",
  "awsAuthRefresh",
  "awsCredentialExport",
  "gcpAuthRefresh",
  "forceLoginMethod",
  "forceLoginOrgUUID",
  "modelOverrides",
  "availableModels",
  // Carried, it would let a project switch off the user's guards.
  "disableAllHooks",
];
/** Limits that no list of denials can carry. */
const LIMITS = ["claudeMdExcludes", "disableSkillShellExecution", "sandbox.network.strictAllowlist"];
const GRANTS = [
  "permissions.allow",
  "permissions.additionalDirectories",
  "hooks.PermissionRequest",
  "sandbox.excludedCommands",
  "sandbox.filesystem.allowWrite",
  "sandbox.network.allowedDomains",
];

const OPT_OUT =
  /^(CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC|DISABLE_TELEMETRY|DISABLE_ERROR_REPORTING|DO_NOT_TRACK)$/;
/** Named and not carried, since it also overrules the job's permission mode. */
const SCRUB = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB";

/** What the user's, the project's and the local settings forbid, in the form of `--settings`. */
export function restrictions(turn: Turn, gateway: Record<string, string>, emit: Emit) {
  const files = claudeSettings(turn);
  const inForce = { ...process.env, ...files[0]?.settings.env };
  for (const file of files) {
    const missing = leftOut(file, inForce, turn).filter((key) => !(key.replace(/^env\./, "") in gateway));
    nameLeftOut(turn, emit, file.name, [...overruled(file, turn), ...missing]);
  }
  const borrowed = borrowedReads(turn);
  if (turn.access.level === "all") nameReadable(turn, emit);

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
  // A mask also sends the real value to hosts of its choice, so a project's becomes a denial. The user's own still loads.
  const credentials = {
    files: all(({ settings, base, isUsers }) =>
      settings.sandbox?.credentials?.files
        ?.flatMap(({ mode, path }) =>
          path ? inBothPlaces(path, base, turn).slice(isUsers && mode !== "deny" ? 1 : 0) : [],
        )
        .map((path) => ({ path, mode: "deny" })),
    ),
    envVars: all(({ settings, isUsers }) =>
      settings.sandbox?.credentials?.envVars
        ?.filter(({ mode }) => mode === "deny" || !isUsers)
        .map(({ name }) => ({ name, mode: "deny" })),
    ),
  };
  const optOuts = all(({ settings, isUsers }) =>
    Object.entries(settings.env ?? {}).filter(
      ([name, value]) => !isUsers && OPT_OUT.test(name) && /^(1|true|yes|on)$/i.test(`${value}`),
    ),
  );
  const env = { ...gateway, ...Object.fromEntries(optOuts.map(([name]) => [name, "1"])) };
  return {
    ...(Object.keys(env).length > 0 && { env }),
    deniedMcpServers: all(({ settings }) => settings.deniedMcpServers),
    permissions: {
      deny: [
        ...rules("deny"),
        ...inheritedRules(turn).map(formatRule),
        ...borrowed.map((pattern) => `Read(/${pattern})`),
      ],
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

/** What the job's access outranks, whichever file it is in. */
function overruled({ settings: { permissions, sandbox } }: ClaudeSettings, { access }: Turn): string[] {
  if (access.level === "read-only") return [];
  return [
    ...(/^(plan|dontAsk)$/.test(`${permissions?.defaultMode}`) ? ["permissions.defaultMode"] : []),
    ...(sandbox?.autoAllowBashIfSandboxed === false ? ["sandbox.autoAllowBashIfSandboxed"] : []),
  ];
}

function leftOut(file: ClaudeSettings, inForce: Record<string, unknown>, turn: Turn): string[] {
  const { settings, name, isUsers } = file;
  // The user's file is loaded, but a reviewer runs no hook.
  if (isUsers) return turn.access.level === "read-only" ? guardHooks(file, turn) : [];
  if (turn.access.level === "all" && existsSync(join(turn.root, name))) return [];
  const variables = Object.entries(settings.env ?? {})
    .filter(
      ([variable, value]) =>
        (ROUTING_VARIABLE.test(variable) || variable === SCRUB) && `${value}` !== `${inForce[variable]}`,
    )
    .map(([variable]) => `env.${variable}`);
  return [
    ...variables,
    ...guardHooks(file, turn),
    // Even an empty list limits.
    ...(turn.access.level !== "read-only" && settings.allowedMcpServers ? ["allowedMcpServers"] : []),
    ...keysSet(settings, [...ROUTING, ...(turn.access.level === "read-only" ? [] : [...LIMITS, ...GRANTS])]),
  ];
}
