import { advice, option } from "../advice.ts";
import { usageError } from "../errors.ts";
import { nearest } from "../text/nearest.ts";
import { AGENT_NAMES, AGENTS } from "./registry.ts";
import type { Access, AgentName } from "./types.ts";

export function parseAgent(name: string): AgentName {
  if (Object.hasOwn(AGENTS, name)) return name as AgentName;
  const guess =
    AGENT_NAMES.find((known) => name.startsWith(known)) ?? nearest(name.toLowerCase(), AGENT_NAMES);
  throw usageError(
    `There is no agent called ${JSON.stringify(name)}.`,
    guess ? advice`Use ${option("agent", guess)}` : `Use one of: ${AGENT_NAMES.join(", ")}`,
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
  const { label, program, listModels } = AGENTS[agent];
  if (model === null && !program) {
    throw usageError(
      `The ${label} has no default model.`,
      advice`Pass ${option("model")} with an id from: ${listModels}`,
    );
  }
  if (model !== null && !/^\w[\w.:/@+=,[\]-]*$/.test(model)) {
    throw usageError(`${JSON.stringify(model)} is not a model id.`, listModels);
  }
}

function checkEffort({ agent, model, effort }: AgentOptions): void {
  const { label, efforts, defaultModel, listModels } = AGENTS[agent];
  if (effort === null) return;
  if (!Array.isArray(efforts)) {
    const fix = efforts.advice(model ?? defaultModel ?? "", effort);
    throw usageError(
      `${label} has no --effort; it is part of the model id.`,
      `${fix} (see \`${listModels}\`)`,
    );
  }
  if (efforts.includes(effort)) return;
  throw usageError(`${label} has no effort ${JSON.stringify(effort)}.`, `Use one of: ${efforts.join(", ")}`);
}

function checkAccess({ agent, access }: AgentOptions): void {
  const { label, capabilities } = AGENTS[agent];
  const { writes, readOnlyMcp, noAllowRun } = capabilities;
  if (!writes && access.level !== "read-only") {
    throw usageError(
      `The ${label} cannot edit files or run commands.`,
      advice`Pass ${option("readOnly")}, or use ${option("agent", "grok")}`,
    );
  }
  if (access.level === "read-only" && access.mcp && !readOnlyMcp) {
    throw usageError(`${label} cannot use MCP tools while read-only.`, "Drop --allow-cursor-mcp");
  }
  for (const program of access.level === "default" ? access.run : []) {
    if (noAllowRun) {
      throw usageError(
        `${label} cannot take --allow-run: ${noAllowRun}.`,
        advice`Drop ${option("allowRun")}, or pass ${option("allowAll")} if the program needs the network`,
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
