import { ClaudorError } from "../../errors.ts";
import { readCache } from "../../store/files.ts";
import type { Emit } from "../adapter.ts";
import {
  type ClaudeSettings,
  claudeRules,
  claudeSettings,
  closedPaths,
} from "../restrictions/claude-settings.ts";
import { borrowedReads, nameReadable } from "../restrictions/denied-reads.ts";
import {
  formatRule,
  inBothPlaces,
  inheritedRules,
  matchAny,
  takesPaths,
} from "../restrictions/path-rules.ts";
import { nameLeftOut, valueAt } from "../restrictions/project-files.ts";
import type { Turn } from "../types.ts";
import { claude, managedFiles } from "./definition.ts";
import { leftOut } from "./left-out.ts";
import { serversOff } from "./mcp-servers.ts";
import { switches, withKeys } from "./switches.ts";

/** What the user's, the project's and the local settings forbid, in the form of `--settings`. */
export function restrictions(turn: Turn, gateway: Record<string, string>, emit: Emit) {
  const files = claudeSettings(turn);
  const inForce = { ...process.env, ...files[0]?.settings.env };
  const switched = switches(files, turn);
  const carried = [...switched.keys(), ...Object.keys(gateway).map((name) => `env.${name}`)];
  for (const file of files) nameLeftOut(turn, emit, file.name, leftOut(file, carried, inForce, turn));
  nameLoweredEffort(switched.get("maxEffortLevel"), turn, emit);
  const { denied, rejected } = serversOff(files, turn, emit);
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
      closedPaths(settings)[list].flatMap((path) => inBothPlaces(path, base, turn)),
    );
  const hosts = all(({ settings: { sandbox }, isUsers }) =>
    isUsers ? [] : [...(sandbox?.network?.deny ?? []), ...(sandbox?.network?.ask ?? [])],
  );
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
  const settings = {
    ...(Object.keys(gateway).length > 0 && { env: gateway }),
    deniedMcpServers: [
      ...all(({ settings }) => settings.deniedMcpServers),
      ...denied.map((serverName) => ({ serverName })),
    ],
    ...(rejected.length > 0 && { disabledMcpjsonServers: rejected }),
    permissions: {
      deny: [
        ...rules("deny"),
        ...inheritedRules(turn).map(formatRule),
        ...borrowed.map((pattern) => `Read(/${pattern})`),
        ...denied.map((name) => `mcp__${name.replace(/[^\w-]/g, "_")}`),
      ],
      ask: rules("ask"),
    },
    sandbox: {
      filesystem: { denyRead: paths("denyRead"), denyWrite: paths("denyWrite") },
      network: {
        deniedDomains: all(({ settings }) => settings.sandbox?.network?.deniedDomains),
        ...(hosts.length > 0 && { deny: hosts }),
      },
      ...(credentials.files.length + credentials.envVars.length > 0 && { credentials }),
    },
  };
  return withKeys(settings, switched);
}

function nameLoweredEffort(most: unknown, { effort }: Turn, emit: Emit): void {
  const efforts = claude.efforts as string[];
  if (most && effort && efforts.indexOf(effort) > efforts.indexOf(`${most}`))
    emit({
      type: "warning",
      text: `Claude Code ran at effort ${most}, the maxEffortLevel of your settings.`,
    });
}

/** Whether the repository's instruction file at a path is not to be loaded. */
export function matchExcluded(turn: Turn): (path: string) => boolean {
  const switched = switches(claudeSettings(turn), turn);
  if (switched.get("env.CLAUDE_CODE_DISABLE_CLAUDE_MDS")) return () => true;
  return matchAny((switched.get("claudeMdExcludes") as string[] | undefined) ?? []);
}

/** The setting that makes the sandbox a condition of running. A project cannot take back the user's word. */
export function requiresSandbox(turn: Turn): string | undefined {
  const files = claudeSettings(turn);
  if (!files.some(({ settings }) => settings.sandbox?.enabled === true)) return;
  const file = files.find(({ settings }) => settings.sandbox?.failIfUnavailable === true);
  return file && `sandbox.failIfUnavailable in ${file.name}`;
}

/** Claude Code would not refuse: it falls back to asking, and for root never sees a bypass. */
export function checkBypass(turn: Turn): void {
  const managed = managedFiles().map((name) => ({ name, settings: readCache(name, Bun.JSONC.parse) }));
  const file = [...managed, ...claudeSettings(turn)].find(
    ({ settings }) => valueAt(Object(settings), "permissions.disableBypassPermissionsMode") === "disable",
  );
  if (!file) return;
  throw new ClaudorError(
    "policy",
    `Claude Code may not run with everything allowed: ${file.name} sets permissions.disableBypassPermissionsMode. Nothing was sent.`,
    {
      fix: "Start the job without --allow-all (--allow-run lets one program out of the sandbox), or remove that setting",
    },
  );
}
