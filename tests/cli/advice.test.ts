import { expect, test } from "bun:test";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { advice, argumentsOf, inCliWords, type NextAction, option, spell } from "../../src/advice.ts";
import { parse } from "../../src/cli/parse.ts";
import { inputSchema, parametersOf } from "../../src/mcp/tool.ts";
import { TOOLS } from "../../src/mcp/tools.ts";
import { OPERATIONS } from "../../src/operations/catalog.ts";
import { flagName } from "../../src/operations/operation.ts";
import { TOOL_WORDS, toolCallOf } from "../../src/render/tool-words.ts";

const SRC = join(import.meta.dir, "../../src");
const sources = globSync("**/*.ts", { cwd: SRC }).map((path) => ({
  path,
  code: readFileSync(join(SRC, path), "utf8").replace(/^\s*(\/\/|\/?\*).*$/gm, ""),
}));

const job = "k3f9qa";
const reviewers = { with: ["cursor:composer-2.5"], host: "claude", hostModel: "opus" };
const timeout = "4m";

/** Each action with every input that it can have. */
const FOR_TOOLS: NextAction[] = [
  ...["wait", "cancel", "result", "logs", "diff", "apply", "undo"].map((op) => ({ op, job })),
  { op: "apply", job, prove: true },
  ...["loop status", "loop end", "pair on", "pair off", "pair resume", "pair end"].map((op) => ({ op })),
  { op: "apply", first: ["x7mqbc"], job, prove: true, commit: true },
  { op: "apply", job, branch: "fix/login" },
  { op: "status", job },
  { op: "status", all: true },
  { op: "resume", job, example: "what to do next", rebase: true, timeout },
  { op: "resume", job, text: "-" },
  { op: "steer", job, text: "--it's $HOME" },
  { op: "steer", job, example: "what to do differently" },
  { op: "delegate", agent: "codex", model: "gpt", text: "--it's $HOME" },
  { op: "delegate", example: "what to do" },
  { op: "ask", agent: "codex", model: "gpt", text: "-" },
  { op: "ask", example: "your question", session: job },
  { op: "race", example: "what to do", with: ["cursor", "claude"] },
  { op: "review", plan: "my plan.md", feedback: "-", fresh: true, rounds: 6, timeout, ...reviewers },
  { op: "build", feedback: "-", maxFixRounds: 3 },
  { op: "inspect", maxInspectionRounds: 3, timeout, ...reviewers, text: "errors" },
  { op: "inspect", range: "main..feature" },
  { op: "inspect", pr: "12" },
  { op: "check", code: true },
  { op: "proof", job, timeout },
  { op: "loop start", ...reviewers },
  { op: "handoff" },
  { op: "pair start", help: true },
  { op: "pair send", example: "what you changed", timeout },
  { op: "pair ack", id: "P3", example: "why it stands" },
  { op: "pair status", wait: true },
];

const FOR_USERS: NextAction[] = [
  { op: "review", allowUnverifiedModel: true },
  { op: "check", code: true, allowUnverifiedModel: true },
  { op: "proof", job, example: "npm test" },
  { op: "loop run", example: "what to build", proof: "npm test", timeout },
  { op: "prune", all: true },
  { op: "init", proof: "npm test", yes: true },
  { op: "setup", host: "claude", project: true },
  { op: "doctor" },
  { op: "apply", job, pr: true },
  { op: "config", key: "access", value: "default" },
  { op: "config", key: "allowRun", example: "npm" },
];

test("no command line is spelled out below the ways in", () => {
  const literal = new RegExp(`claudor (${Object.keys(OPERATIONS).join("|")})\\b|claudor \\$\\{`);
  const below = sources.filter(
    ({ path }) => !/^(cli|mcp|hooks|render|operations)\/|^setup\/desired-config/.test(path),
  );
  expect(below.length).toBeGreaterThan(100);
  expect(below.filter(({ code }) => literal.test(code)).map(({ path }) => path)).toEqual([]);
});

test("the samples hold every operation and input of NextAction", () => {
  const { code } = sources.find(({ path }) => path === "advice.ts");
  const declared = code.slice(code.indexOf("interface Reviewers"), code.indexOf("export interface TryAgain"));
  const samples = [...FOR_TOOLS, ...FOR_USERS];
  const known = new Set(samples.flatMap((action) => [...Object.keys(action), ...Object.values(action)]));
  const names = [...declared.matchAll(/"([a-z ]+)"|(\w+)\??:/g)].map(([, value, key]) => value ?? key);
  expect(names.length).toBeGreaterThan(50);
  expect(names.filter((name) => !known.has(name))).toEqual([]);
});

test.each([...FOR_TOOLS, ...FOR_USERS])(
  "pasted into a shell, $op is a real command with real flags",
  async (action) => {
    const script = `claudor() { printf '%s\\0' "$@"; }; ${inCliWords(action)}`;
    const words = Bun.spawnSync(["sh", "-c", script]).stdout.toString().split("\0").slice(0, -1);
    expect(words).toEqual(argumentsOf(action));
    const parsed = await parse(action.op, OPERATIONS[action.op], words.slice(action.op.split(" ").length));
    expect(parsed.args.length + Object.keys(parsed.flags).length).toBe(
      Object.keys(action).filter((key) => key !== "op").length,
    );
  },
);

test.each(FOR_TOOLS)("for MCP, $op fits its tool and runs that operation", (action) => {
  const { tool, args } = toolCallOf(action);
  expect(inputSchema(TOOLS[tool]).safeParse({ project: "/p", ...args }).error).toBeUndefined();
  const { op, steps } = TOOLS[tool];
  expect(steps?.named[args[steps.by]]?.op ?? op).toBe(action.op);
  const takes = [steps?.by, ...parametersOf(OPERATIONS[action.op]).map(({ name }) => name)];
  expect(Object.keys(args).filter((name) => !takes.includes(name))).toEqual([]);
  expect(spell(action, TOOL_WORDS)).not.toContain("claudor");
});

test.each(FOR_USERS)("where no tool does $op, the user must run it", (action) => {
  expect(spell(action, TOOL_WORDS)).toBe(`${inCliWords(action)} (the user must run this)`);
});

test("an option that advice names is a real flag, and a tool's argument or else the user's to give", () => {
  const named = new Set(
    sources.flatMap(({ code }) => [...code.matchAll(/\$\{option\("(\w+)"/g)].map(([, name]) => name)),
  );
  const operations = Object.values(OPERATIONS);
  const flags = operations.flatMap(({ flags = {} }) =>
    Object.entries(flags).map((flag) => flagName(...flag)),
  );
  const inputs = Object.values(TOOLS).flatMap(({ input }) => Object.keys(input));
  expect(named.size).toBeGreaterThan(10);
  for (const name of named) {
    expect(flags).toContain(inCliWords(option(name)).slice(2));
    const words = spell(option(name), TOOL_WORDS);
    if (!words.includes("the user must")) expect(inputs).toContain(words.replaceAll("`", ""));
  }
  const both = advice`Add ${option("hostModel", "<id>")}.`;
  expect([inCliWords(both), spell(both, TOOL_WORDS)]).toEqual([
    "Add --host-model <id>.",
    'Add host_model: "<id>".',
  ]);
});
