import { join } from "node:path";
import { writePrivate } from "../../store/files.ts";
import { type Adapter, flag } from "../adapter.ts";
import { promptWithin } from "../long-prompt.ts";
import type { Turn } from "../types.ts";
import { networkFlags } from "./loopback.ts";
import { codexReader } from "./reader.ts";
import { userSettings } from "./user-settings.ts";

/** Codex refuses a message with more characters. */
const MESSAGE_LIMIT = 1_048_576;

export const adapter: Adapter = {
  async launch(turn, { emit }) {
    const { access, model, effort, schema, session } = turn;
    const { settings, env } = userSettings();
    const overrides = {
      ...settings,
      ...(model && { model }),
      ...(effort && { model_reasoning_effort: effort }),
      approval_policy: "never",
      // A login shell resets PATH, and with it the project's toolchain.
      allow_login_shell: false,
      ...accessSettings(turn),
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
    return {
      args: [
        ...(session ? ["exec", "resume"] : ["exec"]),
        ...["--json", "--skip-git-repo-check", "--ignore-user-config"],
        // An allow rule runs its command outside the sandbox.
        ...(access.level === "read-only" ? ["--ignore-rules"] : []),
        ...disabled.flatMap((feature) => ["--disable", feature]),
        ...Object.entries(overrides).flatMap(([key, value]) =>
          value === undefined ? [] : ["-c", `${key}=${toml(value)}`],
        ),
        ...(access.level === "default" ? await networkFlags(turn) : []),
        ...flag("--output-schema", schemaFile),
        ...(session ? [session, "-"] : ["-"]),
      ],
      stdin: promptWithin(MESSAGE_LIMIT, turn, emit),
      env,
    };
  },
  reader: codexReader,
};

function accessSettings({ access, root }: Turn): Record<string, unknown> {
  if (access.level === "all") return { sandbox_mode: "danger-full-access" };
  if (access.level === "default") {
    return { sandbox_mode: "workspace-write", "sandbox_workspace_write.writable_roots": [root] };
  }
  return {
    sandbox_mode: "read-only",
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
    .map(([key, each]) => `${JSON.stringify(key)}=${toml(each)}`)
    .join(",")}}`;
}
