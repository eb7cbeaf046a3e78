import { existsSync } from "node:fs";
import { join } from "node:path";
import { ClaudorError } from "../../errors.ts";
import { writePrivate } from "../../store/files.ts";
import { type Adapter, flag, removeUnusedFolder } from "../adapter.ts";
import { commandPrologue, shellStartup } from "../background/command-end.ts";
import { agentEnv } from "../credentials.ts";
import { promptWithin } from "../long-prompt.ts";
import { deniedReads } from "../restrictions/denied-reads.ts";
import type { Turn } from "../types.ts";
import { type CodexConfig, checkGateway, chosenProvider, userConfig } from "./config.ts";
import { FORGET_PROXY, LOOPBACK_PROXY, type Network, NO_UPDATE_CHECK, networkFor } from "./loopback.ts";
import { codexReader } from "./reader.ts";
import { mustIgnoreRules, restrictions } from "./restrictions.ts";
import { findRollout } from "./rollout.ts";
import { ruleFiles, userRulesFolder } from "./rules.ts";
import { userSettings } from "./user-settings.ts";

/** Codex refuses a message with more characters. */
const MESSAGE_LIMIT = 1_048_576;

const THREAD_VARIABLE = "CODEX_THREAD_ID";

export const adapter: Adapter = {
  async launch(turn, { emit, scratch, commandEnds, interactive }) {
    const { access, model, effort, schema, session } = turn;
    const config = userConfig();
    checkGateway(config, turn);
    const { settings, env } = userSettings(config);
    const kept = restrictions(config, turn, emit);
    const network = access.level === "default" ? await networkFor(turn, kept.network) : "closed";
    const overrides = {
      ...settings,
      ...kept.settings,
      ...(network === "loopback" && NO_UPDATE_CHECK),
      ...(model && { model }),
      ...(effort && { model_reasoning_effort: effort }),
      approval_policy: "never",
      // A login shell resets PATH, and with it the project's toolchain.
      allow_login_shell: false,
      ...accessSettings(turn, {
        scratch,
        network,
        hidden: kept.hidden,
        closedTemp: kept.closedTemp,
        proxy: config.features?.network_proxy,
      }),
    };
    if (effort === "ultra") {
      emit({ type: "warning", text: "Codex sends the effort ultra to the model as max or xhigh, by model." });
    }
    const schemaFile = schema && join(turn.stateDir, "schema.json");
    if (schemaFile) writePrivate(schemaFile, JSON.stringify(schema));

    // With unbounded retries, an unreachable server would hold the job until its deadline.
    const disabled = [
      "unbounded_connection_retries",
      ...(access.level === "all" ? [] : ["hooks", "plugins", "apps"]),
    ];
    const configured = [
      ...disabled.flatMap((feature) => ["--disable", feature]),
      ...Object.entries({ ...overrides, ...(interactive && withoutGrants(config, turn)) }).flatMap(
        ([key, value]) => (value === undefined ? [] : ["-c", `${key}=${toml(value)}`]),
      ),
    ];
    const ignoresRules = access.level === "read-only" && mustIgnoreRules(turn, emit);
    if (interactive && ignoresRules && ruleFiles(userRulesFolder()).length > 0) {
      throw new ClaudorError(
        "policy",
        "Codex's interface cannot set aside your rules, and one that allows a command would let a read-only job write.",
        { fix: "Go on with resume." },
      );
    }
    if (interactive && session)
      return { args: ["resume", ...withoutDaemon(turn), ...configured, session], env };
    return {
      args: [
        ...(session ? ["exec", "resume"] : ["exec"]),
        ...["--json", "--skip-git-repo-check", "--ignore-user-config"],
        ...(ignoresRules ? ["--ignore-rules"] : []),
        ...configured,
        ...flag("--output-schema", schemaFile),
        ...(session ? [session, "-"] : ["-"]),
      ],
      stdin: promptWithin(MESSAGE_LIMIT, turn, emit),
      env: {
        ...env,
        ...(commandEnds &&
          shellStartup((network === "loopback" ? FORGET_PROXY : "") + commandPrologue(commandEnds), {
            stateDir: turn.stateDir,
            when: THREAD_VARIABLE,
            env: agentEnv("codex", turn.variables),
          })),
      },
      shellsWait: true,
      cleanUp: watchMountPoints(turn),
    };
  },
  reader: codexReader,
  commandMark: THREAD_VARIABLE,
  sessionFiles: ({ session }) => [findRollout(session) ?? []].flat(),
  checkSettings(where) {
    checkGateway(userConfig(), where);
    deniedReads(where);
  },
  keyVariable: () => chosenProvider(userConfig()).settings?.env_key,
};

/** Its Linux sandbox makes these folders to guard them, and leaves them behind if a command is cut short. */
function watchMountPoints({ root, cwd }: Turn): () => void {
  const absent = [root, cwd]
    .flatMap((folder) => [".agents", ".aws", ".codex"].map((name) => join(folder, name)))
    .filter((path) => !existsSync(path));
  return () => {
    for (const path of absent) removeUnusedFolder(path);
  };
}

/** Later versions share one server among their windows, which has not the job's variables. */
function withoutDaemon({ cli, cwd }: Turn): string[] {
  const help = Bun.spawnSync([cli as string, "resume", "--help"], { cwd, env: agentEnv("codex") });
  return ["--no-daemon"].filter((name) => help.stdout.includes(name));
}

/** Its interface cannot ignore config.toml, so what that would add is switched off, and the project's is not loaded. */
function withoutGrants({ mcp_servers = {} }: CodexConfig, { root, cwd }: Turn): Record<string, unknown> {
  const each = (names: string[], value: object) => Object.fromEntries(names.map((name) => [name, value]));
  return {
    mcp_servers: each(Object.keys(mcp_servers), { enabled: false }),
    projects: each([root, cwd], { trust_level: "untrusted" }),
  };
}

interface Confinement {
  scratch?: string;
  network: Network;
  hidden: string[];
  closedTemp: string[];
  /** The user's own, which limits an open network to the hosts that it names. */
  proxy: unknown;
}

function accessSettings(
  { access, root }: Turn,
  { scratch, network, hidden, closedTemp, proxy }: Confinement,
): Record<string, unknown> {
  if (access.level === "all") return { sandbox_mode: "danger-full-access" };
  // Only a permission profile can hide a path, and `sandbox_mode` would overrule it.
  const profile = (base: string, writable: string[]) =>
    hidden.length > 0 && {
      default_permissions: "claudor",
      "permissions.claudor": {
        extends: base,
        filesystem: Object.fromEntries([
          ...closedTemp.map((path) => [path, "read"]),
          ...writable.map((path) => [path, "write"]),
          ...hidden.map((path) => [path, "deny"]),
        ]),
        network: { enabled: network !== "closed" },
      },
    };
  if (access.level === "default") {
    const writable = scratch ? [root, scratch] : [root];
    return {
      "features.network_proxy": { open: proxy, loopback: LOOPBACK_PROXY, closed: undefined }[network],
      ...(profile(":workspace", writable) || {
        sandbox_mode: "workspace-write",
        "sandbox_workspace_write.writable_roots": writable,
        "sandbox_workspace_write.network_access": network !== "closed",
      }),
    };
  }
  return {
    ...(profile(":read-only", []) || { sandbox_mode: "read-only" }),
    web_search: "disabled",
    "agents.enabled": false,
    project_doc_max_bytes: 0,
    "skills.include_instructions": false,
  };
}

/** A value as inline TOML, which differs from JSON only in its tables. */
function toml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(toml).join(",")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  return `{${Object.entries(value)
    .filter(([, each]) => each !== undefined)
    .map(([key, each]) => `${JSON.stringify(key)}=${toml(each)}`)
    .join(",")}}`;
}
