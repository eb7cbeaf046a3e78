import { afterAll, expect, test } from "bun:test";
import { parse } from "../../src/cli/parse.ts";
import { OPERATIONS } from "../../src/operations/catalog.ts";
import { unknownNames } from "../skills/unknown-names.ts";
import { buildRelease, installRelease } from "../support/released.ts";
import { sandbox } from "../support/sandbox.ts";

const repo = await sandbox({ git: false });
afterAll(() => repo[Symbol.asyncDispose]());

const tooWide = (text: string): string[] => text.split("\n").filter((line) => Bun.stringWidth(line) > 80);

/** The arguments that a shell would give to claudor. Redirections are left out, so that no file is touched. */
async function argumentsOf(example: string): Promise<string[]> {
  const words = await repo.sh(`set -f; printf '%s\\n' ${example.replace(/ [<>|] .*/, "")}`);
  return words.split("\n");
}

test("the overview names every command within 80 columns", async () => {
  const { stdout } = await repo.run("--help");
  expect(Object.keys(OPERATIONS).filter((name) => !stdout.includes(`\n  ${name}  `))).toEqual([]);
  expect(tooWide(stdout)).toEqual([]);
});

test.each(Object.keys(OPERATIONS))("%s --help fits 80 columns, and has examples that parse", async (name) => {
  const words = name.split(" ");
  const { stdout, code } = await repo.run(...words, "--help");
  expect([code, tooWide(stdout)]).toEqual([0, []]);

  const examples = stdout.split("\nExamples:\n")[1].match(/(?<=^ {2}\$ claudor ).*/gm);
  expect(examples.length).toBeGreaterThan(0);
  for (const example of examples) {
    const argv = await argumentsOf(example);
    expect(argv.slice(0, words.length)).toEqual(words);
    await expect(parse(name, OPERATIONS[name], argv.slice(words.length))).resolves.toBeDefined();
  }
});

test.each([
  ["delgate", "delegate"],
  ["pair puase", "pair pause"],
  ["delegate x --prof y", "--proof"],
  ["--verison", "--version"],
])("`%s` suggests %s", async (typed, meant) => {
  const { code, stderr } = await repo.run(...typed.split(" "));
  expect([code, stderr]).toEqual([2, expect.stringContaining(`Did you mean ${meant}?`)]);
});

const hasRelease = await buildRelease();

test.if(hasRelease)("every command and flag of the last release is still taken", async () => {
  await using other = await sandbox({ git: false });
  const { runRelease } = installRelease(other);
  const names = (await runRelease("--help")).stdout.match(/(?<=^ {2})[a-z]+( [a-z]+)?(?= {2})/gm);
  expect(names.length).toBeGreaterThan(40);
  const lines = [];
  for (const name of names) {
    const { stdout } = await runRelease(...name.split(" "), "--help");
    lines.push(`\`claudor ${name} ${stdout.match(/(?<=^ +)--[a-z-]+/gm)?.join(" ") ?? ""}\``);
  }
  expect(lines.join()).toContain("--allow-all");
  expect(unknownNames(lines.join("\n"))).toEqual([]);
});
