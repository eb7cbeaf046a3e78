import { describe, expect, test } from "bun:test";
import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { COMMANDS_PAGE, commandsPage, EXIT_MEANINGS, JOB_FIELDS } from "../../scripts/commands-page.ts";
import { AGENT_NAMES, AGENTS } from "../../src/agents/registry.ts";
import { SETTINGS } from "../../src/config/definitions.ts";
import { EXIT } from "../../src/errors.ts";
import { OPERATIONS } from "../../src/operations/catalog.ts";
import { unknownNames } from "../skills/unknown-names.ts";
import { sandbox } from "../support/sandbox.ts";

const ROOT = join(import.meta.dir, "../..");
const OTHER_PROGRAMS_FLAGS = {
  "CHANGELOG.md": ["--disable-project-configs"],
  "docs/copies.md": ["--backend"],
  "docs/agents.md": ["--force", "--sandbox", "--always-approve", "--permission-prompts"],
};

/** As GitHub makes them from a page's headings. */
function anchorsOf(page: string): string[] {
  const prose = readFileSync(join(ROOT, page), "utf8").replace(/^```.*?^```/gms, "");
  return [...prose.matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

describe.each(globSync(["{README,CHANGELOG,CONTRIBUTING}.md", "docs/*.md"], { cwd: ROOT }))("%s", (page) => {
  const text = readFileSync(join(ROOT, page), "utf8");

  test("names only commands and flags that exist", () => {
    const unknown = unknownNames(text, Object.keys(OPERATIONS));
    expect(unknown.filter((name) => !OTHER_PROGRAMS_FLAGS[page]?.includes(name))).toEqual([]);
  });

  test("links to files, and names scripts, that exist", () => {
    const links = [...text.matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, link]) =>
      join(dirname(page), link),
    );
    const scripts = text.match(/(?<![\w/])scripts\/[\w-]+\.\w+/g) ?? [];
    expect([...links, ...scripts].filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
  });

  test("links to headings that exist", () => {
    const broken = [...text.matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)\)/g)].filter(
      ([, file, anchor]) => !anchorsOf(file ? join(dirname(page), file) : page).includes(anchor),
    );
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});

test("docs/commands.md is up to date (if not: bun run docs)", async () => {
  expect(readFileSync(COMMANDS_PAGE, "utf8")).toBe(await commandsPage());
});

test("it explains every exit code, and exactly the fields of a real job", async () => {
  expect(Object.keys(EXIT_MEANINGS)).toEqual(Object.keys(EXIT));
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("echo hi > a.txt", "--proof", "true");
  const job = await repo.json("result", id);
  const explained = Object.keys(JOB_FIELDS).flatMap((names) => names.split(" "));
  expect(explained.sort()).toEqual(Object.keys(job).sort());
  for (const field of ["usage", "proof"])
    expect(JOB_FIELDS[field].match(/\w+/g).sort()).toEqual(Object.keys(job[field]).sort());
});

test("docs/settings.md lists every setting with its default, and every variable that is read", () => {
  const page = readFileSync(join(ROOT, "docs/settings.md"), "utf8");
  const rows = page.split("\n").map((line) => line.split(" | "));
  for (const [key, { fallback }] of Object.entries(SETTINGS)) {
    const name = key
      .replace(new RegExp(`^(${AGENT_NAMES.join("|")})\\.(?=.*(model|bin)$)`), "<agent>.")
      .replace(/\.\w+\.model$/, ".<role>.model");
    const row = rows.find(([keys]) => keys.startsWith("|") && keys.includes(`\`${name}\``));
    expect(`${name}: ${row?.[1]}`).not.toEndWith("undefined");
    if (fallback) expect(row[1]).toContain(`\`${fallback}\``);
  }
  const source = globSync("src/**/*.ts", { cwd: ROOT }).map((path) => readFileSync(join(ROOT, path), "utf8"));
  // The launcher's own variable is not the user's to set.
  const read = source.join().match(/(?<=env\.)CLAUDOR_(?!LAUNCHER)\w+/g);
  expect(read.filter((name) => !page.includes(name))).toEqual([]);
});

test("docs/agents.md states the oldest version of each agent that is accepted", () => {
  const page = readFileSync(join(ROOT, "docs/agents.md"), "utf8");
  for (const { label, program } of [AGENTS.claude, AGENTS.codex, AGENTS.grok])
    expect(page).toContain(`| ${label} | ${program.oldest.version} |`);
});

test("the changelog gives each change of behaviour its upgrade step", () => {
  const sections = readFileSync(join(ROOT, "CHANGELOG.md"), "utf8").match(
    /(?<=^### Changed.*\n)[\s\S]*?(?=^#)/gm,
  );
  const rows = sections.flatMap((section) => section.trim().split("\n"));
  expect(rows.filter((row) => !/^\| \S[^|]* \| \S[^|]* \|$/.test(row))).toEqual([]);
});
