// Writes docs/commands.md from the operations' declarations. Usage: bun run docs
import { dirname, join } from "node:path";
import { flagUsage } from "../src/cli/help.ts";
import { EXIT } from "../src/errors.ts";
import type { Tool } from "../src/mcp/tool.ts";
import { TOOLS } from "../src/mcp/tools.ts";
import { OPERATION_GROUPS } from "../src/operations/catalog.ts";
import { type Operation, usageOf } from "../src/operations/operation.ts";

const root = dirname(import.meta.dir);
export const COMMANDS_PAGE = join(root, "docs/commands.md");

export const EXIT_MEANINGS: Record<keyof typeof EXIT, string> = {
  ok: "Done, or approved",
  failed: "Failed, cancelled or refused",
  usage: "Wrong usage",
  no: "It ran, and the answer is no: REVISE, BLOCKED, a stale approval, a failed proof, a conflict, or rounds used up",
  running: "The job is still running",
};

/** Fields that are described together share a key. A test compares these with a real job's. */
export const JOB_FIELDS = {
  id: "Short and random; any unique prefix names the job",
  role: "`delegate`, `review`, `build`, `inspect`, `ask`, `proof`, `race`, `loop` or `pair`",
  title: "The start of the task, on one line",
  state: "`queued`, `running`, `done`, `failed`, `cancelled` or `crashed`",
  phase: "What a running job is doing, when that is not an agent's turn",
  error: "`{code, message, fix}` when it failed, was cancelled or crashed",
  "created_at started_at ended_at": "ISO times",
  elapsed_ms: "How long it ran, or has run so far",
  host: "Who started it: `claude`, `cursor` or `shell`",
  "agent model effort": "What was asked for",
  model_source: "`argument`, `env`, `config` or `default`",
  access: "`{level}`: `read-only`, `default` (with the programs in `run`) or `all`",
  "observed_model cli_version session_id": "What the agent reported",
  "attempts max_turns": "How many attempts it took and, for a task, the most agent turns it could take",
  max_proof_runs: "The most runs of the proof that it could take, controls included",
  answer: "The agent's last message",
  taken_over_from: "The agents that had it before, as `{agent, model, observed_model, took_part, reason}`",
  quota: "`{at, windows}`, each window `{name, used_percent, resets_at}`, if the agent reported it",
  question: "What the agent asked you, and got no answer to",
  "tool_calls activity": "How many tools the agent called, and the last few things it did",
  denied: "The calls that were refused",
  warnings: "What differed from the request, such as a swapped model or a missing sandbox",
  usage: "`{input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd}`",
  proof:
    "`{command, passed, exit_code, tree, output, evidence, base, base_passed, exercised, rewrote, excerpt, notes}`",
  review: "`{verdict, summary, findings, coverage, limitations, independence, files_read}`",
  "repo workspace in_place": "The checkout, the job's copy of it, and whether it edits the checkout instead",
  branch: "The branch that was checked out when it began; null for a detached HEAD",
  "base tree": "The git trees before and after the change",
  files: "The change, as `{path, status}`; a rename also has `from`",
  tests_changed: "Existing tests that it changed or deleted",
  ignored_files: "Ignored files that it made, which `apply` does not carry",
  conflicts: "The files that stopped the last `apply`",
  "applied discarded": "What became of the change",
  thread: "The id of the conversation's first job",
  "resumed_from resumed_by": "The jobs before and after it in that conversation",
  parent: "The job that it is a part of",
};

const code = (text: string): string => `\`${text}\``;
const fenced = (lines: string[]): string => ["```sh", ...lines, "```"].join("\n");

function table(headings: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [headings, headings.map(() => "---"), ...rows].map(line).join("\n");
}

function section([name, operation]: [string, Operation]): string[] {
  const flags = Object.entries(operation.flags ?? {}).map(([key, flag]) => [
    code(flagUsage(key, flag)) + (flag.many ? " …" : ""),
    flag.help,
  ]);
  return [
    `### ${name}`,
    `${code(`claudor ${usageOf(name, operation)}`)}: ${operation.summary}.`,
    ...(flags.length > 0 ? [table(["Flag", "Meaning"], flags)] : []),
    fenced(operation.examples.map((example) => `claudor ${example}`)),
  ];
}

function toolRow([name, { input, steps }]: [string, Tool]): string[] {
  const choices = ` (${Object.keys(steps?.named ?? {})
    .map(code)
    .join(", ")})`;
  return [
    code(name),
    Object.keys(input)
      .map((key) => code(key) + (key === steps?.by ? choices : ""))
      .join(", "),
  ];
}

export function commandsPage(): string {
  const groups = Object.entries(OPERATION_GROUPS);
  const link = (name: string) => `[${name}](#${name.replace(" ", "-")})`;
  const parts = [
    "<!-- Written by `bun run docs`, from scripts/commands-page.ts and the declarations in src/operations. -->",
    "# Commands",
    table(
      ["Group", "Commands"],
      groups.map(([heading, operations]) => [heading, Object.keys(operations).map(link).join(", ")]),
    ),
    [
      "- Flags may come before or after the text, and `--` ends them. A flag marked … may be repeated.",
      "- A switch has an opposite, such as `--no-apply`, which overrides a setting.",
      "- A job's id may be any unique prefix. Leave it out, and a command takes the only job that fits and names it; with",
      "  several it lists them and exits 2. `apply` takes a change that did not pass only by its id.",
      "- A task of `-` is read from standard input.",
      "- Results go to stdout and progress to stderr. Colour appears only on a terminal, and `NO_COLOR` holds.",
    ].join("\n"),
    "## Exit codes",
    table(
      ["Code", "Meaning"],
      Object.entries(EXIT).map(([name, exit]) => [String(exit), EXIT_MEANINGS[name]]),
    ),
    "A command that returns with its job still in the background exits 0. `wait` and `result` exit with the job's\noutcome. For several jobs, 4 counts first, then 1, then 3.",
    "## JSON",
    'With `--json`, a command prints one value. One that cannot do its work prints\n`{"error": {"code", "message", "fix"}}`. A command about one job prints that job, and a bare `status` or a `wait`\nfor several prints an array. What is unknown or does not apply is `null`. Races, reviews, loops and pairings\nadd fields of their own.',
    table(
      ["Field of a job", "Holds"],
      Object.entries(JOB_FIELDS).map(([names, meaning]) => [names.split(" ").map(code).join(", "), meaning]),
    ),
  ];
  for (const [heading, operations] of groups)
    parts.push(`## ${heading}`, ...Object.entries(operations).flatMap(section));
  parts.push(
    "## MCP tools",
    "Each also takes `project`. An argument means what the flag of its name does, within [these limits](hosts.md#mcp-tools).",
    table(["Tool", "Arguments"], Object.entries(TOOLS).map(toolRow)),
  );
  return `${parts.join("\n\n")}\n`;
}

if (import.meta.main) await Bun.write(COMMANDS_PAGE, commandsPage());
