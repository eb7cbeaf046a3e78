import { describe, expect, test } from "bun:test";
import { existsSync, globSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { unknownNames } from "./unknown-names.ts";

const ROOT = join(import.meta.dir, "../..");
const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const markdown = (pattern: string) => globSync(pattern, { cwd: ROOT });
const frontmatter = (text: string) => Bun.YAML.parse(text.match(/^---\n([\s\S]*?)\n---\n/)[1]);

test("the check notices a command or flag that does not exist", () => {
  const text =
    "`claudor status --all --nope`, `claudor frobnicate`, `--limit 3`, `--proof X`\n```sh\nclaudor pair dance\n```";
  expect(unknownNames(text)).toEqual(["pair dance", "status --nope", "frobnicate", "--proof"]);
});

describe.each(markdown("skills/*/SKILL.md").map(dirname))("%s", (folder) => {
  const files = markdown(`${folder}/**/*.md`);
  const whole = files.map(read).join("\n");

  test("names only commands and flags that exist", () => {
    expect(whole).toMatch(/claudor [a-z]/);
    expect(unknownNames(whole)).toEqual([]);
  });

  test("is named after its folder, and says when to use it", () => {
    expect(frontmatter(read(`${folder}/SKILL.md`))).toMatchObject({
      name: basename(folder),
      description: expect.any(String),
    });
  });

  test("works alone: its links stay in its folder, and it says how to get the binary", () => {
    for (const file of files) {
      for (const [, link] of read(file).matchAll(/\]\((?!https?:|#)([^)#]+)/g)) {
        const target = join(dirname(file), link);
        expect([link, relative(folder, target).startsWith(".."), existsSync(join(ROOT, target))]).toEqual([
          link,
          false,
          true,
        ]);
      }
    }
    expect(whole).not.toContain("PLUGIN_ROOT");
    expect(whole).toMatch(/install/i);
  });

  test("lets no task text into a shell line", () => {
    expect(whole).not.toMatch(/\$ARGUMENTS|!`|<<-? ?[A-Za-z]/);
  });
});

test("the claudor skill shows each way to ship a change", () => {
  const text = markdown("skills/claudor/**/*.md").map(read).join("\n");
  const ways = [
    "--prove",
    "--only",
    "--commit",
    "--branch",
    "--pr`",
    "--after",
    "wait --all",
    "claudor run",
    "claudor open",
  ];
  expect(ways.filter((way) => !text.includes(way))).toEqual([]);
});

test("cursor-rescue passes on the failed attempts, and waits for the real result", () => {
  const text = read("subagents/cursor-rescue.md");
  expect(frontmatter(text).name).toBe("cursor-rescue");
  expect(unknownNames(text)).toEqual([]);
  for (const part of ["reproduction", "failed attempt", "--agent cursor", "claudor wait"])
    expect(text).toContain(part);
});

test.each(["claudor-loop", "cursor-review", "cursor-build"])("%s says what each loop option does", (name) => {
  const options =
    `mode= PLAN_FILE LOG_FILE \`builder\` reviewer_ builder_ inspector_ MAX_ROUNDS MAX_FIX_ROUNDS
    MAX_INSPECTION_ROUNDS research= inspect= PROOF_CMD`.split(/\s+/);
  const text = read(`skills/${name}/SKILL.md`);
  expect(options.filter((option) => !text.includes(option))).toEqual([]);
});

test("the loop's skill says how a sandboxed shell comes by a proof", () => {
  expect(read("skills/claudor-loop/SKILL.md")).toMatch(
    /sandboxed.*user run `claudor init`.*nothing was proved/,
  );
});

// A host's model reads every description on every turn, and a skill's body whenever it is used.
const MOST_BYTES = {
  "skills/claudor/SKILL.md": 3405,
  "skills/claudor-loop/SKILL.md": 2627,
  "skills/claudor-route/SKILL.md": 1375,
  "skills/codex-pair/SKILL.md": 2090,
  "skills/codex-pair-ack/SKILL.md": 920,
  "skills/codex-pair-pause/SKILL.md": 733,
  "skills/codex-pair-resume/SKILL.md": 745,
  "skills/cursor-build/SKILL.md": 2118,
  "skills/cursor-review/SKILL.md": 1964,
  "skills/grok-pair/SKILL.md": 1994,
  "subagents/cursor-rescue.md": 1507,
};
const descriptionOf = (file: string): string => frontmatter(read(file)).description;

test("no skill grows, and nor do their descriptions together", () => {
  const skills = markdown("skills/*/SKILL.md");
  const files = [...skills, ...markdown("subagents/*.md")];
  expect(files.filter((file) => Buffer.byteLength(read(file)) > (MOST_BYTES[file] ?? 0))).toEqual([]);
  expect(Buffer.byteLength(skills.map(descriptionOf).join(""))).toBeLessThanOrEqual(1333);
});

test("each reference is linked from its skill", () => {
  const references = markdown("skills/*/references/*.md");
  // Setup approves reading only that skill's.
  expect([...new Set(references.map(dirname))]).toEqual(["skills/claudor/references"]);
  const skill = read("skills/claudor/SKILL.md");
  expect(references.filter((file) => !skill.includes(`(references/${basename(file)})`))).toEqual([]);
});

test.each([
  ["claudor", ["what needs me", "steer", "commit", "PR", "usage limit", "hand off", "init", "plan review"]],
  ["cursor-review", ["second opinion", "branch", "commits", "pull request"]],
])("the description of %s has the words that users say", (name, words) => {
  expect(words.filter((word) => !descriptionOf(`skills/${name}/SKILL.md`).includes(word))).toEqual([]);
});

test("the claudor skill explains each word that the inbox has for evidence and verdicts", () => {
  const table = read("docs/jobs.md").match(/\| Word \| Means \|\n(.+\n)+/)[0];
  const words = table.split("\n").flatMap((row) => row.split("|")[1]?.match(/`[^`]+`/g) ?? []);
  const text = markdown("skills/claudor/**/*.md").map(read).join("\n");
  expect(words.filter((word) => !text.includes(word))).toEqual(["`approved`", "`plan ok`"]);
});

test("a wait in the background never looks like a failed command", () => {
  const waits = markdown("skills/**/*.md").flatMap(
    (file) => read(file).match(/`claudor wait [^`]*`(?=[^.`]*in the background)/g) ?? [],
  );
  expect(waits.length).toBeGreaterThan(3);
  expect(waits.filter((wait) => !wait.includes("--exit-zero"))).toEqual([]);
});
