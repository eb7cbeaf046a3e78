import { resolve } from "node:path";
import { ClaudorError, usageError } from "../errors.ts";
import { childEnv } from "../process/child-env.ts";
import type { Program } from "./definition.ts";
import { AGENTS } from "./registry.ts";
import type { AgentName } from "./types.ts";

/** The absolute path of the agent's program, or null for an API. `override` is the value of `--cli`. */
export function findCli(agent: AgentName, override?: string): string | null {
  const { label, program, variables, install } = AGENTS[agent];
  if (!program) {
    if (override) throw usageError(`The ${label} has no program for --cli to name.`, "Drop --cli");
    if (process.env[variables.key]?.trim()) return null;
    throw new ClaudorError("auth", `The ${label} needs ${variables.key}, which is not set.`, {
      fix: install,
    });
  }

  const { command, alias } = program;
  const variable = `CLAUDOR_${agent.toUpperCase()}_BIN`;
  const chosen = override || process.env[variable];
  const found = chosen ? which(chosen) : (which(command) ?? (alias && underAlias(alias)));
  if (found) return found;

  if (!chosen) {
    throw new ClaudorError("cli_missing", `${label} is not installed: ${command} is not on PATH.`, {
      fix: install,
    });
  }
  const source = override ? "--cli" : variable;
  throw new ClaudorError("cli_missing", `${source} names ${chosen}, which is not an executable file.`, {
    fix: `Point ${source} at ${command}, or install it: ${install}`,
  });
}

/** Null for a program that is not installed, and for an API. */
export function installedCli(agent: AgentName, override?: string | null): string | null {
  try {
    return AGENTS[agent].program ? findCli(agent, override ?? undefined) : null;
  } catch (error) {
    if (error instanceof ClaudorError && error.code === "cli_missing") return null;
    throw error;
  }
}

function which(program: string): string | null {
  const path = Bun.which(program.includes("/") ? resolve(program) : program, {
    PATH: process.env.PATH ?? "",
  });
  return path && resolve(path);
}

function underAlias({ command, version }: NonNullable<Program["alias"]>): string | null {
  const path = which(command);
  if (!path) return null;
  const { stdout } = Bun.spawnSync([path, "--version"], { env: childEnv(), timeout: 15_000 });
  return stdout
    .toString()
    .split("\n")
    .some((line) => version.test(line.trim()))
    ? path
    : null;
}
