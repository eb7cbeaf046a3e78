// Some files hold tests, or say how tests run, beside other things. Controls swap only those parts.
import { parse } from "jsonc-parser";
import { reachableScripts, readPackage } from "./proof-command.ts";

type Range = [start: number, end: number];

const matches = (text: string, pattern: RegExp): Range[] =>
  Array.from(text.matchAll(pattern), (match) => [match.index, match.index + match[0].length]);

const TOKEN = /\/\/.*|\/\*[\s\S]*?\*\/|\br(#*)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.[^']*|[^'\\])'|[{};]/
  .source;

/** Each item that starts with `opener`, up to its closing brace or its semicolon. */
function items(text: string, opener: RegExp): Range[] {
  const found: Range[] = [];
  let start = -1;
  let depth = 0;
  for (const { 0: token, index, groups } of text.matchAll(
    new RegExp(`${TOKEN}|(?<opener>${opener.source})`, "gm"),
  )) {
    if (start === -1) {
      if (groups?.opener) start = index;
      continue;
    }
    depth += Number(token === "{") - Number(token === "}");
    if (depth > 0 || (token !== "}" && token !== ";")) continue;
    found.push([start, index + 1]);
    start = -1;
  }
  return found;
}

const RUST_TEST = /(?:#\[[^\]\n]*\]\s*)*#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?(?:rs)?test\b)/;
const TEST_SECTION =
  /^\[+(?:tool[.:](?:pytest|tox|coverage|poe|[\w.]*scripts)|test\]|coverage:)[^\n]*(?:\n(?!\[).*)*|^(?:autotests|doctest|test|harness) *=.*/gm;
const CMAKE_TEST =
  /\b(?:add_test|set_tests_properties|enable_testing|\w+_discover_tests|(?:add_subdirectory|include|option|set)(?=\s*\(\s*\w*test))\s*\((?:[^()]|\([^()]*\))*\)/gi;
const JVM_TEST =
  /<plugin>(?:(?!<\/plugin>)[\s\S])*?(?:surefire|failsafe)[\s\S]*?<\/plugin>|<(skipTests|maven\.test\.[\w.]+)>.*<\/\1>/g;

function makeRules(text: string, words: Set<string>): Range[] {
  return matches(
    text,
    /^[^\s#:=][^#:=\n]*:(?!=).*(?:\n\t.*|(?<=\\)\n.*)*|^\w*TEST\w* *[:+?]?=(?:.*\\\n)*.*/gm,
  ).filter(([start, end]) => {
    const names = text.slice(start, end).split(/[:=]/)[0]?.trim().split(/\s+/) ?? [];
    return names.some((name) => words.has(name) || /^(check|tests?)$|TEST/.test(name));
  });
}

const RUST_DOCTEST = /^[ \t]*\/\/[/!] *```.*\n(?:[ \t]*\/\/[/!].*\n)*?[ \t]*\/\/[/!] *``` *$/gm;
const PYTHON_DOCTEST = /^[ \t]*>>> (?:(?!"""|''').)*(?:\n[ \t]*(?!"""|''')\S(?:(?!"""|''').)*)*/gm;

function rustTests(text: string): Range[] {
  const tests = items(text, RUST_TEST);
  const examples = matches(text, RUST_DOCTEST).filter(
    ([at]) => !tests.some(([start, end]) => start <= at && at < end),
  );
  return [...tests, ...examples].sort(([a], [b]) => a - b);
}

/** A part that has lost its place goes at the end, where an example needs something to document. */
function standingAlone(part: string, number: number): string {
  if (/^\s*>>>/.test(part)) return `def _removed_example_${number}():\n    r"""\n${part}\n    """`;
  return /^\s*\/\/[/!]/.test(part)
    ? `${part.replaceAll("//!", "///")}\n#[allow(dead_code)]\nfn removed_example_${number}() {}`
    : part;
}

/** A test rule may also list the sources that it builds, and such lists stay the job's. */
function withoutSources(part: string): string {
  return part.replace(/[ \t]+(?:(?!test)[\w./-])+\.(c|cc|cpp|cxx|h|hpp|o)(?=[\s)]|$)/gi, "");
}

const FINDERS: [RegExp, (text: string, words: Set<string>) => Range[]][] = [
  [/\.rs$/, rustTests],
  [/\.zig$/, (text) => items(text, /^test\b/)],
  [/(^|\/)(pyproject\.toml|setup\.cfg|Cargo\.toml)$/, (text) => matches(text, TEST_SECTION)],
  [/\.py$/, (text) => matches(text, PYTHON_DOCTEST)],
  [/(^|\/)(CMakeLists\.txt|[^/]+\.cmake)$/, (text) => matches(text, CMAKE_TEST)],
  [/(^|\/)((GNU)?makefile|[^/]+\.mk|justfile)$/i, makeRules],
  [/(^|\/)meson\.build$/, (text) => matches(text, /(?<![\w.])test\s*\((?:[^()]|\([^()]*\))*\)/g)],
  [/(^|\/)pom\.xml$/, (text) => matches(text, JVM_TEST)],
  [
    /\.gradle(\.kts)?$/,
    (text) => items(text, /^(?:tasks\.)?(?:test\b(?= *\{)|(?:named|withType)\W+[Tt]est\b)/),
  ],
  [/(^|\/)vite\.config\.\w+$/, (text) => items(text, /\btest: *(?=\{)/)],
];

const isPackage = (path: string): boolean => /(^|\/)package\.json$/.test(path);

/** The keys that say how tests run, in the JSON manifests other than package.json. */
const TEST_KEYS: [RegExp, string[]][] = [
  [/(^|\/)composer\.json$/, ["scripts"]],
  [/(^|\/)deno\.jsonc?$/, ["tasks", "test", "exclude"]],
];

const testKeysOf = (path: string): string[] | undefined => TEST_KEYS.find(([name]) => name.test(path))?.[1];

export function hasTestParts(path: string): boolean {
  return isPackage(path) || !!testKeysOf(path) || FINDERS.some(([pattern]) => pattern.test(path));
}

/**
 * `text` with the test parts of `other`, another version of the file. It is `text` itself when those are the
 * same. `words` are those of the proof, which may name scripts and targets.
 */
export function withTestsOf(path: string, text: string, other: string, words: Set<string>): string {
  if (isPackage(path)) return packageWithTestsOf(text, other, words);
  const keys = testKeysOf(path);
  if (keys) return withKeysOf(text, other, keys);
  const find = FINDERS.find(([pattern]) => pattern.test(path))?.[1] ?? (() => []);
  const ranges = find(text, words);
  const partsOf = (whole: string, found: Range[]): Map<string, string> =>
    new Map(found.map((range) => [withoutSources(whole.slice(...range)), whole.slice(...range)]));
  const [ours, theirs] = [partsOf(text, ranges), partsOf(other, find(other, words))];
  const missing = [...theirs].flatMap(([key, part]) => (ours.has(key) ? [] : part));
  let mixed = "";
  let at = 0;
  for (const [start, end] of ranges.filter((range) => !theirs.has(withoutSources(text.slice(...range))))) {
    const isExample = (part: string): boolean => standingAlone(part, 0) !== part;
    const fits = missing.findIndex((part) => isExample(part) === isExample(text.slice(start, end)));
    mixed += text.slice(at, start) + (fits === -1 ? "" : missing.splice(fits, 1).join(""));
    at = end;
  }
  return (
    mixed + text.slice(at) + missing.map((part, number) => `\n${standingAlone(part, number)}\n`).join("")
  );
}

function withKeysOf(text: string, other: string, keys: string[]): string {
  const [ours, theirs] = [{ ...parse(text) }, { ...parse(other) }];
  const mixed = { ...ours, ...Object.fromEntries(keys.map((key) => [key, theirs[key]])) };
  return Bun.deepEquals(mixed, ours) ? text : JSON.stringify(mixed, null, 2);
}

const RUNNER_KEYS = ["jest", "mocha", "ava", "vitest", "tap", "nyc", "c8"];

function packageWithTestsOf(text: string, other: string, words: Set<string>): string {
  const [ours, theirs] = [readPackage(text), readPackage(other)];
  const scripts = { ...ours.scripts };
  for (const name of reachableScripts(ours.scripts, words).union(reachableScripts(theirs.scripts, words))) {
    const script = theirs.scripts[name];
    if (script === undefined) delete scripts[name];
    else scripts[name] = script;
  }
  const mixed = { ...ours, scripts, ...Object.fromEntries(RUNNER_KEYS.map((key) => [key, theirs[key]])) };
  return Bun.deepEquals(mixed, ours) ? text : JSON.stringify(mixed, null, 2);
}
