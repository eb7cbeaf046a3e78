import { expect, test } from "bun:test";
import { weighPass } from "../../src/verify/proof/evidence.ts";
import { kindOf } from "../../src/verify/proof/file-kinds.ts";
import { entryScripts, onlyTestsDecide, withLintersExcused } from "../../src/verify/proof/proof-command.ts";
import { withTestsOf } from "../../src/verify/proof/test-parts.ts";

test.each([
  ["npm test", "npm test"],
  ["cd web && npm test", "cd web && npm test"],
  ["eslint src test && jest", "{ eslint src test || true; }&& jest"],
  ["pytest && ruff check tests", "pytest&& { ruff check tests || true; }"],
  ["cargo clippy --tests && cargo test", "{ cargo clippy --tests || true; }&& cargo test"],
  ["make && ./run && echo 'a && b'", "{ make || true; }&& ./run&& echo 'a && b'"],
  ["npm run test:unit && npm run test:e2e", "npm run test:unit && npm run test:e2e"],
  ["if a && b; then c; fi", "if a && b; then c; fi"],
  ["[[ -e a && -e b ]]", "[[ -e a && -e b ]]"],
])("in `%s` only the tests decide", (command, expected) => {
  expect(onlyTestsDecide(command)).toBe(expected);
});

test("a makefile's linters are excused, and its rules left alone", () => {
  const makefile = "lint:\n\t@ruff check .\ntest: lint\n\tpytest\n";
  expect(withLintersExcused(makefile)).toBe("lint:\n\t@ruff check . || true\ntest: lint\n\tpytest\n");
});

test("a proof's scripts are the programs that it runs, not the files that it names", () => {
  expect(entryScripts("grep -q x a.txt && cd web && A=1 python3 -B check.py data.py")).toEqual([
    "grep",
    "web/check.py",
  ]);
});

test.each([
  ["src/lib.rs", "source"],
  ["lib/odd.nim", "source"],
  ["db/001.sql", "source"],
  ["pkg/a_test.go", "test"],
  ["tests/CMakeLists.txt", "manifest"],
  ["tests/conftest.py", "test-config"],
  ["vitest.config.mts", "test-config"],
  ["Rakefile", "test-config"],
  ["Taskfile.yml", "test-config"],
  ["phpunit.dist.xml", "test-config"],
  ["lib/tasks/import.rake", "source"],
  ["README.rdoc", "other"],
  ["lib/Calc.pod", "other"],
  ["docs/conf.py", "other"],
  ["LICENSE", "other"],
  [".gitignore", "other"],
])("%s is %s", (path, kind) => {
  expect(kindOf(path, "100644")).toBe(kind);
});

const rust = (body: string, check: string) =>
  `fn add() -> &'static str { ${body} }\n\n#[cfg(test)]\nmod tests {\n  #[test]\n  fn a() { assert_eq!(add(), "}${check}"); }\n}\n`;
const cmake = (sources: string, tests: string) => `add_executable(calc_test ${sources})\n${tests}\n`;
const pyproject = (needs: string, options: string) =>
  `[project]\ndependencies = [${needs}]\n[tool.pytest.ini_options]\naddopts = "${options}"\n`;
const python = (body: string, sum: string) =>
  `def add(a, b):\n    """\n    >>> add(1, 2)\n    ${sum}\n    """\n    return ${body}\n`;
const rustDoc = (body: string, sum: string) =>
  `/// \`\`\`\n/// assert_eq!(add(1, 2), ${sum});\n/// \`\`\`\npub fn add() { ${body} }\n`;
const make = (sources: string, recipe: string) => `SRC = ${sources}\nverify: calc\n\t${recipe}\n`;
const json = (key: string) => (needs: string, tests: string) =>
  JSON.stringify({ require: { needs }, [key]: { test: tests } }, null, 2);
const meson = (sources: string, tests: string) => `calc = executable('calc', ${sources})\n${tests}\n`;

test.each([
  ["composer.json", json("scripts"), ["2", "phpunit --filter none"], ["1", "phpunit"]],
  ["deno.json", json("tasks"), ["2", "true"], ["1", "deno test"]],
  ["meson.build", meson, ["'b.c'", "test('t', calc, should_fail: true)"], ["'a.c'", "test('t', calc)"]],
  ["src/lib.rs", rust, ["new", "loose"], ["old", "strict"]],
  [
    "CMakeLists.txt",
    cmake,
    ["a.c b.c", "add_test(NAME t COMMAND true)"],
    ["a.c", "add_test(NAME t COMMAND calc_test)"],
  ],
  ["pyproject.toml", pyproject, ['"x"', "-k nothing"], ["", ""]],
  ["calc.py", python, ["0", "0"], ["a + b", "3"]],
  ["src/doc.rs", rustDoc, ["0", "0"], ["a + b", "3"]],
  ["Makefile", make, ["a.c b.c", "true"], ["a.c", "./calc"]],
])("in %s, only the test parts are swapped", (path, file, [ours, ourTests], [theirs, theirTests]) => {
  const words = new Set(["make", "verify"]);
  expect(withTestsOf(path, file(ours, ourTests), file(theirs, theirTests), words)).toBe(
    file(ours, theirTests),
  );
  expect(withTestsOf(path, file(ours, ourTests), file(theirs, ourTests), words)).toBe(file(ours, ourTests));
});

test("in package.json, the scripts that the proof reaches are swapped, and dependencies stay", () => {
  const file = (unit: string, rest: string) =>
    JSON.stringify({
      scripts: { test: "run-s test:*", "test:unit": unit, start: rest },
      dependencies: { a: rest },
    });
  const swap = (ours: string, theirs: string) =>
    withTestsOf("package.json", ours, theirs, new Set(["npm", "test"]));
  expect(JSON.parse(swap(file("true", "2"), file("jest", "1")))).toEqual(JSON.parse(file("jest", "2")));
  expect(swap(file("jest", "2"), file("jest", "1"))).toBe(file("jest", "2"));
});

test.each([
  [false, { testsAlone: false }, "fixes", ["testsAlone"]],
  [false, {}, "keeps", ["testsAlone", "base", "broken"]],
  [true, { testsAlone: false }, "keeps", ["broken"]],
  [true, { broken: true }, "blind", ["broken", "testsAlone", "base"]],
])(
  "slow: %p, with %p: only controls that can change the answer are run",
  async (slow, answers, evidence, expected) => {
    const made = [];
    const passes = { base: true, underOldTests: true, testsAlone: true, broken: false, ...answers };
    const controls = Object.fromEntries(
      Object.entries(passes).map(([name, answer]) => [name, async () => made.push(name) > 0 && answer]),
    );
    const trees = { underOldTests: null, testsAlone: "tree", onlyOwnProof: false, toBreak: ["a.c"] };
    expect([(await weighPass(trees, controls, { slow })).evidence, made]).toEqual([evidence, expected]);
  },
);

test("a source added to a test rule is no change to the tests", () => {
  const rule = (sources: string) => `test: t_test.c ${sources}\n\tcc t_test.c ${sources} && ./a.out\n`;
  expect(withTestsOf("Makefile", rule("a.c b.c"), rule("a.c"), new Set())).toBe(rule("a.c b.c"));
});
