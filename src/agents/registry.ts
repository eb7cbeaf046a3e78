import { AGENT_NAMES } from "../config/definitions.ts";
import { usageError } from "../errors.ts";
import { nearest } from "../text/nearest.ts";
import type { Access, AgentName } from "./types.ts";

export interface AgentFacts {
  label: string;
  /** Null leaves the choice to the agent's own configuration. */
  defaultModel: string | null;
  /** Whether it can edit files at all. */
  writes: boolean;
  /** Repository files that it would load below --allow-all, and that no flag turns off. */
  projectConfig: string[];
  /** The program's name on PATH; null for an API. */
  command: string | null;
  /** Empty when effort is part of the model id. */
  efforts: string[];
  /** Why `--allow-run` cannot work, if it cannot. */
  noAllowRun?: string;
  install: string;
  signIn: string;
  listModels: string;
}

const UP_TO_XHIGH = ["low", "medium", "high", "xhigh"];
const CLAUDE_SETTINGS = [".claude/settings.json", ".claude/settings.local.json"];
const SET_XAI_KEY = "Set XAI_API_KEY to a key from https://console.x.ai";

export const AGENTS: Record<AgentName, AgentFacts> = {
  cursor: {
    label: "Cursor",
    defaultModel: "composer-2.5",
    writes: true,
    projectConfig: [".cursor/hooks.json", ".cursor/mcp.json", ".cursor/sandbox.json", ...CLAUDE_SETTINGS],
    command: "cursor-agent",
    efforts: [],
    install: "curl https://cursor.com/install -fsS | bash",
    signIn: "cursor-agent login",
    listModels: "cursor-agent models",
  },
  claude: {
    label: "Claude Code",
    defaultModel: null,
    writes: true,
    projectConfig: [],
    command: "claude",
    efforts: [...UP_TO_XHIGH, "max"],
    install: "npm install -g @anthropic-ai/claude-code",
    signIn: "claude auth login",
    listModels: "Use opus, sonnet, haiku, or an id that /model lists in Claude Code",
  },
  codex: {
    label: "Codex",
    defaultModel: null,
    writes: true,
    projectConfig: [],
    command: "codex",
    efforts: [...UP_TO_XHIGH, "max", "ultra"],
    noAllowRun: "it already runs any program inside its sandbox, and has no flag to let one out",
    install: "npm install -g @openai/codex",
    signIn: "codex login",
    listModels: "codex debug models",
  },
  grok: {
    label: "Grok CLI",
    defaultModel: null,
    writes: true,
    projectConfig: [
      ".grok/config.toml",
      ".grok/hooks",
      ".grok/sandbox.toml",
      ".mcp.json",
      ...CLAUDE_SETTINGS,
    ],
    command: "grok",
    efforts: UP_TO_XHIGH,
    install: "npm install -g @xai-official/grok",
    signIn: "grok login",
    listModels: "grok models",
  },
  xai: {
    label: "xAI API",
    defaultModel: null,
    writes: false,
    projectConfig: [],
    command: null,
    efforts: UP_TO_XHIGH,
    install: SET_XAI_KEY,
    signIn: SET_XAI_KEY,
    listModels: 'curl https://api.x.ai/v1/models -H "Authorization: Bearer $XAI_API_KEY"',
  },
};

export { AGENT_NAMES };

export function parseAgent(name: string): AgentName {
  if (Object.hasOwn(AGENTS, name)) return name as AgentName;
  const guess =
    AGENT_NAMES.find((known) => name.startsWith(known)) ?? nearest(name.toLowerCase(), AGENT_NAMES);
  throw usageError(
    `There is no agent called ${JSON.stringify(name)}.`,
    guess ? `Use --agent ${guess}` : `Use one of: ${AGENT_NAMES.join(", ")}`,
  );
}

export interface AgentOptions {
  agent: AgentName;
  model: string | null;
  effort: string | null;
  access: Access;
}

/** Throws a usage error for anything that the agent would drop, misread or be unable to give. */
export function checkOptions(options: AgentOptions): void {
  checkModel(options);
  checkEffort(options);
  checkAccess(options);
}

function checkModel({ agent, model }: AgentOptions): void {
  const { label, listModels } = AGENTS[agent];
  if (model === null && agent === "xai") {
    throw usageError(`The ${label} has no default model.`, `Pass --model with an id from: ${listModels}`);
  }
  if (model !== null && !/^\w[\w.:/@+=,[\]-]*$/.test(model)) {
    throw usageError(`${JSON.stringify(model)} is not a model id.`, listModels);
  }
}

function checkEffort({ agent, model, effort }: AgentOptions): void {
  const { label, efforts, defaultModel, listModels } = AGENTS[agent];
  if (effort === null || efforts.includes(effort)) return;
  if (efforts.length > 0) {
    throw usageError(
      `${label} has no effort ${JSON.stringify(effort)}.`,
      `Use one of: ${efforts.join(", ")}`,
    );
  }
  const [, family = "", fast = ""] =
    (model ?? defaultModel)?.match(/^(.*?)(?:-(?:low|medium|x?high|max))?(-fast)?$/) ?? [];
  const level = UP_TO_XHIGH.includes(effort) || effort === "max" ? effort : "high";
  const fix = /^(composer|auto)/.test(family)
    ? `${family} has no effort levels: drop --effort, or use a model that has, such as --model grok-4.7-${level}`
    : `Drop --effort and use --model ${family}-${level}${fast}`;
  throw usageError(`${label} has no --effort; it is part of the model id.`, `${fix} (see \`${listModels}\`)`);
}

function checkAccess({ agent, access }: AgentOptions): void {
  const { label, writes, noAllowRun } = AGENTS[agent];
  if (!writes && access.level !== "read-only") {
    throw usageError(
      `The ${label} cannot edit files or run commands.`,
      "Pass --read-only, or use --agent grok",
    );
  }
  if (access.level === "read-only" && access.mcp && agent !== "cursor") {
    throw usageError(`${label} cannot use MCP tools while read-only.`, "Drop --allow-cursor-mcp");
  }
  for (const program of access.level === "default" ? access.run : []) {
    if (noAllowRun) {
      throw usageError(
        `${label} cannot take --allow-run: ${noAllowRun}.`,
        "Drop --allow-run, or pass --allow-all if the program needs the network",
      );
    }
    // The name goes into a permission rule, where a space, star, colon or bracket would change its meaning.
    if (!/^[\w./][\w./@+-]*$/.test(program)) {
      throw usageError(
        `--allow-run takes one program's name, and ${JSON.stringify(program)} is not one.`,
        "Name each program alone, as in --allow-run npm --allow-run make",
      );
    }
  }
}
