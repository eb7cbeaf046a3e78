// What a project's settings switch off or narrow, other than by a rule. One value of the wrong type would make
// Claude Code drop all of `--settings`, its sandbox included, so only checked values are passed on.
import { join } from "node:path";
import * as z from "zod/mini";
import { type ClaudeSettings, guardHooks } from "../restrictions/claude-settings.ts";
import { inBothPlaces } from "../restrictions/path-rules.ts";
import { valueAt, words } from "../restrictions/project-files.ts";
import type { Turn } from "../types.ts";
import { isOwn } from "./gateway.ts";

const each = (keys: string, value: unknown) => words(keys).map((key) => [key, value] as const);

/** Each switch with the value that restricts. Any file can set that one, and none the other. */
const SWITCHES = new Map([
  ...each(
    `disableAgentView disableArtifact disableBundledSkills disableClaudeAiConnectors disableRemoteControl
    disableSkillShellExecution disableWorkflows enforceAvailableModels fastModePerSessionOptIn isolatePeerMachines
    permissions.blockReadsOutsideWorkingDirectories permissions.blockWritesOutsideWorkingDirectories`,
    true,
  ),
  ...each(
    `alwaysThinkingEnabled autoCompactEnabled autoContinueAtUsageLimit autoDreamEnabled autoMemoryEnabled
    autoUploadSessions agentPushNotifEnabled enableArtifact enableWorkflows fastMode fileCheckpointingEnabled
    includeCoAuthoredBy includeGitInstructions inputNeededNotifEnabled remoteControlAtStartup skipWebFetchPreflight
    switchModelsOnFlag syncClaudeAiPlugins syncClaudeAiSkills todoFeatureEnabled ultracode workflowKeywordTriggerEnabled
    sandbox.allowAppleEvents sandbox.allowNestedUserNamespaces sandbox.allowNewRepositories
    sandbox.enableWeakerNetworkIsolation sandbox.filesystem.disabled sandbox.network.allowAllUnixSockets
    sandbox.network.allowLocalBinding`,
    false,
  ),
  ...each("disableAutoMode permissions.disableAutoMode permissions.disableBypassPermissionsMode", "disable"),
]);

/** From the strictest value down. */
const SCALES = {
  maxEffortLevel: ["low", "medium", "high", "xhigh"],
  crossSessionInbound: ["refuse", "hold"],
  "sandbox.credentials.preset": ["standard"],
};
const SKILL_SCALE = ["off", "user-invocable-only", "name-only"];

const Names = z.array(z.string());
const Server = z.union([
  z.strictObject({ serverName: z.string().check(z.regex(/^[\w-]+$/)) }),
  z.strictObject({ serverCommand: Names.check(z.minLength(1)) }),
  z.strictObject({ serverUrl: z.string() }),
]);
/** These add up across files, so beside a list of the user's, a project's would only widen it. */
const ALLOW_LISTS = {
  allowedMcpServers: z.array(Server),
  allowedHttpHookUrls: Names,
  httpHookAllowedEnvVars: Names,
  availableModels: Names,
};

/** By name, since another `DISABLE_` variable may turn off a safeguard. */
const OFF_WHEN_SET = new RegExp(
  `^(DO_NOT_TRACK|DISABLE_(TELEMETRY|ERROR_REPORTING|AUTOUPDATER|AUTO_COMPACT|COMPACT|NON_ESSENTIAL_MODEL_CALLS)|CLAUDE_CODE_DISABLE_(${[
    "NONESSENTIAL_TRAFFIC|AUTO_MEMORY|CLAUDE_MDS|BUNDLED_SKILLS|WORKFLOWS|ARTIFACT|AGENT_VIEW|BACKGROUND_TASKS|CRON",
    "FAST_MODE|1M_CONTEXT|THINKING|GIT_INSTRUCTIONS|FILE_CHECKPOINTING|EXPERIMENTAL_BETAS|ATTACHMENTS",
  ].join("|")}))$`,
);
const OFF_WHEN_CLEARED = /^(ENABLE_CLAUDEAI_MCP_SERVERS|CLAUDE_CODE_ENABLE_TELEMETRY|OTEL_LOG_\w+)$/;

const isOn = (value: unknown): boolean => /^(1|true|yes|on)$/i.test(`${value}`);

/** By dotted key. It has every key that is settled here, as undefined if there is nothing to pass on. */
export function switches(files: ClaudeSettings[], turn: Turn): Map<string, unknown> {
  const [user, ...project] = files as [ClaudeSettings, ...ClaudeSettings[]];
  const values = (key: string, from = project): unknown[] =>
    from.map(({ settings }) => valueAt(settings, key)).filter((value) => value !== undefined);
  // A later file takes back what an earlier one says of the same name.
  const table = (key: string): [string, unknown][] => Object.entries(Object.assign({}, ...values(key)));
  const kept = new Map<string, unknown>();
  const keepTable = (key: string, entries: unknown[][]) =>
    kept.set(key, entries.length > 0 ? Object.fromEntries(entries) : undefined);

  for (const [key, value] of SWITCHES) kept.set(key, values(key).includes(value) ? value : undefined);
  for (const [key, scale] of Object.entries(SCALES)) kept.set(key, strictest(scale, values(key, files)));
  for (const [key, schema] of Object.entries(ALLOW_LISTS)) {
    const lists = z.array(schema).safeParse(values(key)).data;
    if (lists?.length && values(key, [user]).length === 0) kept.set(key, lists.flat());
  }
  keepTable(
    "enabledPlugins",
    table("enabledPlugins").filter(([, value]) => value === false),
  );
  keepTable(
    "skillOverrides",
    table("skillOverrides")
      .filter(([, value]) => strictest(SKILL_SCALE, [value]))
      .map(([name, value]) => [
        name,
        strictest(SKILL_SCALE, [value, Object(user.settings.skillOverrides)[name]]),
      ]),
  );
  for (const [name, value] of table("env")) {
    if (OFF_WHEN_SET.test(name)) kept.set(`env.${name}`, isOn(value) ? "1" : undefined);
    if (OFF_WHEN_CLEARED.test(name) && !isOn(value)) kept.set(`env.${name}`, "0");
  }
  const attribution = values("attribution").at(-1);
  for (const part of ["commit", "pr"])
    if (attribution === false || Object(attribution)[part] === "") kept.set(`attribution.${part}`, "");

  const excludes = excludedInstructions(files, turn);
  kept.set("claudeMdExcludes", excludes.length > 0 ? excludes : undefined);

  // A repository must not switch off the user's guards.
  const hooksOff = project.findLast(({ settings }) => "disableAllHooks" in settings);
  if (hooksOff?.settings.disableAllHooks !== true) kept.set("disableAllHooks", undefined);
  else if (guardHooks(user, turn).length === 0 || isOwn(hooksOff)) kept.set("disableAllHooks", true);
  return kept;
}

const strictest = (scale: string[], values: unknown[]): string | undefined =>
  scale.find((value) => values.includes(value));

/** Patterns for the instruction files that are not to be loaded, in the checkout and in the copy. */
function excludedInstructions(files: ClaudeSettings[], turn: Turn): string[] {
  return files.flatMap(({ settings, base }) =>
    (settings.claudeMdExcludes ?? []).flatMap((pattern) =>
      /^(\/|\*\*\/)/.test(pattern)
        ? [pattern, ...inBothPlaces(join("/", pattern), base, turn).slice(1)]
        : pattern,
    ),
  );
}

/** The settings with those dotted keys added. */
export function withKeys<Settings extends object>(settings: Settings, keys: Map<string, unknown>): Settings {
  const result = structuredClone(settings);
  for (const [key, value] of keys) {
    if (value === undefined) continue;
    const names = key.split(".");
    let table = result as Record<string, unknown>;
    for (const name of names.slice(0, -1)) {
      table[name] ??= {};
      table = table[name] as Record<string, unknown>;
    }
    table[names.at(-1) as string] = value;
  }
  return result;
}
