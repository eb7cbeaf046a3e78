import { loadSettings } from "../config/settings.ts";
import { usageError } from "../errors.ts";
import { OPERATIONS } from "../operations/catalog.ts";
import { refuseStrayOptions } from "./refusals.ts";
import { type Call, type Parameter, parametersOf, type Step, type Tool } from "./tool.ts";

/** Gives the tool's operation the input that the CLI would. `args` fit the tool's schema. */
export async function runOperation(tool: Tool, args: Record<string, unknown>, call: Call): Promise<string> {
  const by = tool.steps?.by ?? "";
  const { [by]: named, ...given } = args;
  const { op, on } = (tool.steps?.named[String(named)] ?? { op: tool.op }) as Step;
  const parameters = parametersOf(OPERATIONS[op]);
  const step = `The ${by} ${named}`;
  refuseStrayOptions(
    step,
    given,
    parameters.map(({ name }) => name),
  );

  const input: Record<string, unknown> = on ? { [on]: true } : {};
  for (const parameter of parameters) {
    const { key, name, required, rest } = parameter;
    if (given[name] !== undefined) input[key] = await guarded(parameter, given[name], call.caller.cwd);
    else if (required) throw usageError(`${step} needs ${name}.`, `Repeat it with ${name}.`);
    else if (rest) input[key] = "";
  }
  const run = (await tool.calls()).default[op] as (input: object, call: Call) => Promise<string>;
  return run({ ...input, ...call.caller }, call);
}

async function guarded({ guard, number }: Parameter, value: unknown, cwd: string): Promise<unknown> {
  if (guard === "only-on") return value || undefined;
  if (guard === "configured-proof") return value ? configuredProof(cwd) : "";
  if (guard === "project-file") (await import("./project-paths.ts")).requireProjectFile(cwd, String(value));
  return number ? String(value) : value;
}

async function configuredProof(cwd: string): Promise<string> {
  const command = (await loadSettings(cwd)).get("proof");
  if (command) return command;
  throw usageError("No proof is configured.", { op: "config", key: "proof", example: "npm test" });
}
