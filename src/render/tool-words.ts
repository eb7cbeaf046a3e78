// Advice for a host's model that came through MCP: tool calls, and where no tool will do, the user's command.
import { CLI_WORDS, type NextAction, type Wording } from "../advice.ts";

export interface ToolCall {
  tool: string;
  args: Record<string, unknown>;
}

const USER_OPERATIONS = ["loop run", "init", "setup", "doctor", "config", "prune"];
/** Commands, wider access and waived checks. */
const USER_INPUTS = [
  "proof",
  "cli",
  "setup",
  "inPlace",
  "worktree",
  "allowAll",
  "allowRun",
  "allowUnverifiedModel",
];
/** The server knows its host and its project, and a tool's schema is its help. */
const NEEDLESS = ["host", "all", "help"];
const TEXT_NAMES: Record<string, string> = {
  delegate: "task",
  race: "task",
  ask: "question",
  inspect: "focus",
};
const LOOP_STEPS = ["review", "check", "build", "proof", "inspect"];

export const TOOL_WORDS: Wording = {
  action(action) {
    const call = toolCallOf(action);
    return call
      ? `${call.tool}(${JSON.stringify(call.args)})`
      : `${CLI_WORDS.action(action)} (the user must run this)`;
  },
  option(option) {
    if (USER_INPUTS.includes(option.option))
      return `${CLI_WORDS.option(option)} (the user must run the command with this)`;
    return option.value === undefined
      ? `\`${snakeCase(option.option)}\``
      : `${snakeCase(option.option)}: ${JSON.stringify(option.option === "with" ? [option.value] : option.value)}`;
  },
  stdin: (name) => `in \`${name}\``,
};

/** Null where only the user's command can do it. */
export function toolCallOf(action: NextAction): ToolCall | null {
  // The tool takes several ids as one text.
  const { op, ...input } =
    action.op === "apply" && action.first
      ? { ...action, first: undefined, job: [...action.first, action.job].join(" ") }
      : action;
  const given = Object.entries(input).filter(
    ([name, value]) => value !== undefined && !NEEDLESS.includes(name),
  );
  const namesCommand = op === "proof" && "example" in input;
  if (action.op === "apply" && action.pr) return null;
  if (USER_OPERATIONS.includes(op) || namesCommand || given.some(([name]) => USER_INPUTS.includes(name)))
    return null;

  const nameOf = (name: string): string => {
    if (name === "text" || name === "example") return TEXT_NAMES[op] ?? "text";
    return name === "job" && op !== "proof" ? "id" : snakeCase(name);
  };
  const { code, ...args } = Object.fromEntries(
    given.map(([name, value]) => [nameOf(name), value === "-" ? "<your text>" : (value ?? "ID")]),
  );
  const [tool = op, part] = op.split(" ");
  if (tool === "pair") return { tool, args: { action: part, ...args } };
  if (tool === "loop" || LOOP_STEPS.includes(op))
    return { tool: "loop", args: { step: code ? "check_code" : (part ?? op), ...args } };
  return op === "undo" ? { tool: "apply", args: { ...args, instead: op } } : { tool, args };
}

function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
}
