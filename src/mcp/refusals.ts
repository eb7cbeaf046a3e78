import type * as z from "zod/mini";
import { type ClaudorError, usageError } from "../errors.ts";
import type { Tool } from "./tool.ts";

/** Says in one line why arguments do not fit the tool's schema. */
export function refusal(tool: Tool, issue: z.core.$ZodIssue): ClaudorError {
  const takes = `It takes: ${["project", ...Object.keys(tool.input)].join(", ")}.`;
  if (issue.code === "unrecognized_keys") {
    return usageError(
      `This tool has no option ${issue.keys.join(", ")}.`,
      `${takes} Commands and wider access come only from the user's \`claudor config\`.`,
    );
  }
  const name = issue.path.join(".") || "The input";
  if (issue.code === "invalid_type") return usageError(`${name} must be given as ${issue.expected}.`, takes);
  const choices = issue.code === "invalid_value" && `Use one of: ${issue.values.join(", ")}.`;
  return usageError(`${name} cannot have this value.`, choices || "Follow the tool's schema.");
}

/** For a tool with several steps. Dropping an option that is meant for another would mislead. */
export function refuseStrayOptions(what: string, args: object, takes: readonly string[]): void {
  const stray = Object.keys(args).find((name) => !takes.includes(name));
  if (stray)
    throw usageError(`${what} does not take ${stray}.`, `It takes: ${takes.join(", ") || "nothing"}.`);
}
