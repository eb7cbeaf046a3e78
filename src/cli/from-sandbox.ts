import { ClaudorError, toFailure } from "../errors.ts";
import { parametersOf } from "../mcp/tool.ts";
import { TOOLS } from "../mcp/tools.ts";
import { flagName, type Operation } from "../operations/operation.ts";

/** git fails because the sandbox locks its config, and puts devices in place of files such as .bashrc. */
const STOPPED_BY_SANDBOX = ["sandboxed", "store_unwritable", "not_permitted", "git"];
const IN_A_TERMINAL = "the user to run the command in a terminal.";

/** For what a command threw in a host's sandboxed shell: the way out is its tool, or the user where it has none. */
export function fromSandbox(error: unknown, name: string, operation: Operation, flags: object): unknown {
  const { code, message } = toFailure(error);
  if (!STOPPED_BY_SANDBOX.includes(code)) return error;
  const said = code === "sandboxed" ? message : `This shell is in the host's sandbox. ${message}`;
  return new ClaudorError(code, said, { fix: wayOut(name, operation, flags) });
}

function wayOut(name: string, operation: Operation, given: object): string {
  const call = callOf(name, given);
  if (!call) return `No MCP tool does this. Ask ${IN_A_TERMINAL}`;
  const offered = parametersOf(operation).map(({ key }) => key);
  const lacking = Object.entries(operation.flags ?? {})
    .filter(([key]) => key in given && !offered.includes(key) && !NEEDLESS.includes(key))
    .map(([key, flag]) => `--${flagName(key, flag)}`);
  const limit = lacking.length > 0 ? ` It has no ${lacking.join(", ")}: for that, ask ${IN_A_TERMINAL}` : "";
  return `Use claudor's MCP tool instead: ${call}.${limit} If it is missing, \`claudor setup\` installs it.`;
}

/** A tool does these in its own way. */
const NEEDLESS = ["host", "file", "background", "check", "code", "worktree"];

function callOf(name: string, given: object): string | undefined {
  const calls = Object.entries(TOOLS).flatMap(([tool, { op, steps }]) => [
    { op, on: undefined, words: `\`${tool}\`` },
    ...Object.entries(steps?.named ?? {}).map(([step, { op, on }]) => ({
      op,
      on,
      words: `\`${tool}\` with ${steps?.by}: "${step}"`,
    })),
  ]);
  // A step that stands for a switch, as check_code does, follows the plain one.
  return calls.findLast(({ op, on }) => op === name && (!on || on in given))?.words;
}
