import { ClaudorError, toFailure } from "../errors.ts";
import { parametersOf } from "../mcp/tool.ts";
import { TOOLS } from "../mcp/tools.ts";
import { flagName, type Operation } from "../operations/operation.ts";

const STOPPED_BY_SANDBOX = ["sandboxed", "store_unwritable", "not_permitted"];
const IN_A_TERMINAL = "the user to run the command in a terminal.";

/** For what a command threw in a host's sandboxed shell: the way out is its tool, or the user where it has none. */
export function fromSandbox(error: unknown, name: string, operation: Operation, flags: object): unknown {
  const { code, message } = toFailure(error);
  // The sandbox holds git's config with a lock file of its own.
  const isLockedConfig = name === "config" && message.includes("could not lock config file");
  if (!STOPPED_BY_SANDBOX.includes(code) && !isLockedConfig) return error;
  const said = code === "sandboxed" ? message : `This shell is in the host's sandbox. ${message}`;
  return new ClaudorError(code, said, { fix: wayOut(name, operation, flags) });
}

function wayOut(name: string, operation: Operation, given: object): string {
  const call = callOf(name);
  if (!call) return `No MCP tool does this. Ask ${IN_A_TERMINAL}`;
  const offered = parametersOf(operation).map(({ key }) => key);
  const lacking = Object.entries(operation.flags ?? {})
    .filter(([key]) => key in given && !offered.includes(key) && !NEEDLESS.includes(key))
    .map(([key, flag]) => `--${flagName(key, flag)}`);
  const limit = lacking.length > 0 ? ` It has no ${lacking.join(", ")}: for that, ask ${IN_A_TERMINAL}` : "";
  return `Use claudor's MCP tool instead: ${call}.${limit} If it is missing, \`claudor setup\` installs it.`;
}

/** A tool does these in its own way. */
const NEEDLESS = ["host", "file", "background", "check", "worktree"];

function callOf(name: string): string | undefined {
  for (const [tool, { op, steps }] of Object.entries(TOOLS)) {
    if (op === name) return `\`${tool}\``;
    const [step] = Object.entries(steps?.named ?? {}).find(([, { op }]) => op === name) ?? [];
    if (step) return `\`${tool}\` with ${steps?.by}: "${step}"`;
  }
  return undefined;
}
