// Reads a proof's shell line, far enough to plan its controls.
import { parse } from "jsonc-parser";

export const QUOTED = String.raw`'[^']*'|"(?:\\[\s\S]|[^"\\])*"|\\[\s\S]`;
const WORD = new RegExp(`(?:${QUOTED}|[^\\s;&|()<>'"\\\\])+`, "g");
const SYNTAX = new RegExp(`${QUOTED}|\`[^\`]*\`|\\[\\[.*?\\]\\]|&&|[;\\n(){}]`, "g");
const COMPOUND = /(^|[\s;&|(])(if|for|while|until|case|function|#)\s|<<|(&&|\|)\s*\n/;

export function wordsOf(command: string): string[] {
  return Array.from(command.matchAll(WORD), ([word]) => word.replace(/\\(.)|["']/g, "$1"));
}

/** The commands of a list, each with what follows it. A line with more structure than that is one step. */
function stepsOf(command: string): { step: string; separator: string }[] {
  const steps = [];
  let start = 0;
  let depth = 0;
  for (const { 0: token, index } of COMPOUND.test(command) ? [] : command.matchAll(SYNTAX)) {
    depth += Number("({".includes(token)) - Number(")}".includes(token));
    if (depth > 0 || !["&&", ";", "\n"].includes(token)) continue;
    steps.push({ step: command.slice(start, index).trim(), separator: token });
    start = index + token.length;
  }
  return [...steps, { step: command.slice(start).trim(), separator: "" }].filter(({ step }) => step !== "");
}

const LAUNCHER =
  /^(\w+=.*|env|exec|time|npx|bunx|uvx|uv|poetry|pdm|pipenv|bundle|npm|pnpm|yarn|run|make|-.*)$/;
const INTERPRETER = /^(python[\d.]*|(ba|z|da)?sh|node|bun|deno|tsx|ts-node|ruby|perl|php|lua|source|\.)$/;
const LINTER =
  /^(eslint|oxlint|biome|prettier|xo|standard|tslint|stylelint|tsc|vue-tsc|ruff|flake8|pylint|pyflakes|black|isort|mypy|pyright|compileall|py_compile|ast|shellcheck|rubocop|golangci-lint|staticcheck|gofmt|clang-(tidy|format)|cppcheck|pre-commit|(test:)?(lint|format|fmt|prettier|type-?check|types|check[:-]types)(:.*)?)$/;
const BYSTANDER = /^(echo|printf|true|:|cd|set|export|rm|mkdir|touch|sleep|kill|git)$/;

const programName = (word: string): string => word.slice(word.lastIndexOf("/") + 1);

/** From the program on, past whatever only starts it. */
function invocation(step: string): string[] {
  const words = wordsOf(step);
  const at = words.findIndex((word) => !LAUNCHER.test(word) && !INTERPRETER.test(programName(word)));
  return at === -1 ? [] : words.slice(at);
}

function isLinter(step: string): boolean {
  const [program = "", subcommand] = invocation(step);
  return (
    LINTER.test(programName(program)) ||
    /^(cargo (clippy|fmt|check)|go vet)$/.test(`${program} ${subcommand}`)
  );
}

function looksLikeTests(step: string): boolean {
  const words = invocation(step).map((word) => (word.startsWith("/") ? programName(word) : word));
  const asksAboutFiles = /^(test|\[+|grep|ls|cat|cp)$/.test(wordsOf(step)[0] ?? "");
  return !asksAboutFiles && /test|spec|jest|mocha|\b(ava|tap|tox|nox)\b/.test(words.join(" "));
}

/**
 * The same line, in which only the tests can fail: a linter that trips over broken code does not show that
 * they read it. Without a step that looks like tests, the last one stands for them.
 */
export function onlyTestsDecide(command: string): string {
  const steps = stepsOf(command);
  const active = steps.filter(({ step }) => !BYSTANDER.test(wordsOf(step)[0] ?? ""));
  const checks = active.filter(({ step }) => !isLinter(step));
  const tests = checks.filter(({ step }) => looksLikeTests(step));
  const deciding = new Set(tests.length > 0 ? tests : [checks.at(-1) ?? active.at(-1)]);
  if (active.every((each) => deciding.has(each))) return command;
  return steps
    .map(
      (each) =>
        (deciding.has(each) || !active.includes(each) ? each.step : `{ ${each.step} || true; }`) +
        each.separator,
    )
    .join(" ");
}

/** The same for a shell script or a makefile, line by line. */
export function withLintersExcused(script: string): string {
  return script.replace(
    /(?<!\\\n)^([ \t]*@?)([^#\n]*[^\\#\s])$/gm,
    (line, margin: string, command: string) =>
      isLinter(command) && !/[:=]( |$)/.test(command.split(/\s/)[0] ?? "") && stepsOf(command).length === 1
        ? `${margin}${command} || true`
        : line,
  );
}

const INTO_FILTER = /\|&?\s*(tail|head|tee|cat)\b/g;

/** `pytest | tail` ends as `tail` does, whatever the tests say. Other pipes mean what they say. */
export function keepingFailures(command: string): string {
  const bare = command.replace(new RegExp(QUOTED, "g"), "").replaceAll("||", "");
  const hides = bare.includes("|") && !bare.replace(INTO_FILTER, "").includes("|");
  return hides ? `(set -o pipefail) 2>/dev/null && set -o pipefail; ${command}` : command;
}

/** The files that the line runs as checks, relative to where it starts. One whose output is checked is no check. */
export function entryScripts(command: string): string[] {
  let folder = "";
  const steps = command
    .replace(INTO_FILTER, ";")
    .replace(/\$\([^()]*\)|`[^`]*`|\d?>\s*(&\d|\/dev\/null)/g, "");
  return steps.split(/&&|\|\||[;\n()]/).flatMap((pipeline) => {
    const step = pipeline.split("|").at(-1) ?? "";
    const [program, argument] = invocation(step);
    const at = (path: string): string => (path.startsWith("/") ? path : folder + path);
    if (program === "cd" && argument) folder = `${at(argument)}/`;
    const isJudged = step.includes(">") && /\b(diff|cmp|grep)\b/.test(command);
    return program && program !== "cd" && !isJudged ? [at(program)] : [];
  });
}

export interface Package extends Record<string, unknown> {
  scripts: Record<string, string>;
}

export function readPackage(text: string): Package {
  const found = parse(text);
  const scripts = Object.entries(found?.scripts ?? {}).filter(([, script]) => typeof script === "string");
  return { ...found, scripts: Object.fromEntries(scripts) };
}

/** The scripts that the words name, with those that they run in turn. */
export function reachableScripts(scripts: Package["scripts"], words: Iterable<string>): Set<string> {
  const said = new Set(words);
  const reached = new Set<string>();
  for (const word of said) {
    const glob = new Bun.Glob(word === "t" ? "test" : word.replace(/^npm:/, ""));
    for (const [name, script] of Object.entries(scripts)) {
      if (!/^\w/.test(word) || !(glob.match(name) || glob.match(name.replace(/^(pre|post)/, "")))) continue;
      reached.add(name);
      for (const inner of wordsOf(script)) said.add(inner);
    }
  }
  return reached;
}
