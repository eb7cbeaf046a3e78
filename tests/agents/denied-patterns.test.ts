// A rule must hide from every agent what it hides from its own.
import { expect, test } from "bun:test";
import { matchDenied } from "../../src/agents/restrictions/denied-reads.ts";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { sandbox } from "../support/sandbox.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { APPROVED } from "../support/verdicts.ts";
import { bench } from "./bench.ts";
import { READ_ONLY, realBench } from "./real-bench.ts";

const deny = (...paths: string[]) =>
  JSON.stringify({ permissions: { deny: paths.map((path) => `Read(${path})`) } });

/** Each form of rule, with a file that it denies at the top. */
const FORMS = {
  "a/**": "a/1",
  "./b/**": "b/1",
  "/c/**": "c/1",
  "d/*": "d/x/1",
  "e/f/**": "e/f/1",
  "g/": "g/1",
  "./h": "h",
  "/i": "i",
  "j/k": "j/k",
  "./l/": "l/1",
  "m/*.txt": "m/1.txt",
  "{n,o}": "{n,o}",
  P: "p",
  "s*/**": "ss/1",
  "u[0-9]": "u1",
  "v/**/*": "v/1",
};

test.skipIf(skipRealAgent("claude"))(
  "each form of rule matches what it does for the real Claude Code",
  async () => {
    using t = realBench("claude");
    const paths = Object.values(FORMS).flatMap((path) => [path, `api/${path}`]);
    for (const path of paths) t.write(`project/${path}`, `<${path}>`);
    t.write("project/.claude/settings.json", deny(...Object.keys(FORMS)));
    t.script(paths.map((path) => ({ read: `${t.root}/${path}` })));
    await Bun.spawn([t.defaults.cli, "-p", "x", "--permission-mode", "dontAsk"], {
      cwd: t.root,
      env: process.env,
    }).exited;
    const refused = paths.filter((path) => !t.requests.at(-1).text.includes(`<${path}>`));
    expect(paths.filter(matchDenied(t.root, ["Read"]))).toEqual(refused);
  },
);

test.skipIf(skipRealAgent("codex"))(
  "the real Codex cannot read a nested or ignored match, but can a package's",
  async () => {
    using model = scriptedModel([
      { shell: "cat api/hr/pay.txt web/HR/draft.txt node_modules/a/hr/index.js" },
    ]);
    const files = {
      "api/hr/pay.txt": "HIDDEN",
      ".gitignore": "web\nnode_modules\n",
      ".claude/settings.json": deny("hr/**"),
    };
    await using repo = await sandbox({ files });
    repo.write("web/HR/draft.txt", "HIDDEN");
    repo.write("node_modules/a/hr/index.js", "OPEN-WORDS");
    Object.assign(repo.env, useRealAgent("codex", { ...repo, model }));
    await repo.job("x", "--agent", "codex", "--in-place");
    expect(model.requests.at(-1).text).toContain("OPEN-WORDS");
    expect(model.requests.at(-1).text).not.toContain("HIDDEN");
  },
);

test.each([
  ["# a note\r\nhr/\r\n/top\r\n*.KEY  \r\ndocs/*.md\r\n"],
  [".env*\n!.env.example\nhr\n!hr/pay"],
  ["/*\n!/api\napi/hr/"],
  ["*\n!*/\n!*.md"],
])("the .cursorignore %j denies what git would ignore", (text) => {
  using t = bench("cursor");
  const paths = ["hr/pay", "top", "a.key", "docs/a.md", ".env", ".env.example", "[id]/.env"].flatMap(
    (path) => [path, `api/${path}`],
  );
  for (const path of paths) t.write(`project/${path}`, "");
  t.write("project/.cursorignore", text);
  const git = [
    "git",
    "-c",
    "core.ignoreCase=true",
    "ls-files",
    "-oi",
    "-X",
    ".cursorignore",
    ":!.cursorignore",
  ];
  const ignored = `${Bun.spawnSync(git, { cwd: t.root, env: process.env }).stdout}`.trim().split("\n");
  expect(paths.filter(matchDenied(t.root, ["Read"])).sort()).toEqual(ignored.sort());
});

test("an ignored .cursorignore keeps a file from Cursor's copy and from its review", async () => {
  await using repo = await sandbox({ files: { "hr/pay.txt": "old\n", ".gitignore": ".cursorignore\n" } });
  repo.write(".cursorignore", "hr/\n");
  repo.write("hr/pay.txt", "HIDDEN-WORDS\n");
  repo.write("open.txt", "OPEN-WORDS\n");
  await repo.jobRunning(`grep -rh WORDS . > ${repo.top}/seen`);
  expect(repo.read("../seen")).toBe("OPEN-WORDS\n");
  repo.cursor.script([{ answer: APPROVED }]);
  await repo.run("inspect", "--host", "claude");
  expect(
    repo.cursor
      .calls()
      .at(-1)
      .prompt.match(/\w+-WORDS/g),
  ).toEqual(["OPEN-WORDS"]);
});

const guard = (command: string, matcher?: string, event = "PreToolUse") =>
  JSON.stringify({ hooks: { [event]: [{ matcher, hooks: [{ type: "command", command }] }] } });
const [CLAUDES, CODEXS, GROKS] = [
  "home/.claude/settings.json",
  "home/.codex/config.toml",
  "home/.grok/config.toml",
];
const PROJECTS = "checkout/.claude/settings.json";

test.each([
  ["claude", CLAUDES, '{"permissions":{"defaultMode":"plan"}}', "permissions.defaultMode", {}],
  ["claude", CLAUDES, '{"sandbox":{"autoAllowBashIfSandboxed":false}}', "autoAllowBashIfSandboxed", {}],
  ["claude", CLAUDES, guard("exit 2", "Read"), "hooks.PreToolUse", READ_ONLY],
  ["claude", CLAUDES, guard("exit 2", "Bash"), null, READ_ONLY],
  ["claude", CLAUDES, guard("'/my bin/claudor' hook"), null, READ_ONLY],
  ["claude", PROJECTS, '{"allowedMcpServers":[]}', null, {}],
  ["claude", PROJECTS, guard("./check.sh", "Edit", "PostToolUse"), "hooks.PostToolUse", {}],
  ["claude", PROJECTS, guard("npx prettier -w . || exit 2", "", "Stop"), "hooks.Stop", {}],
  ["claude", PROJECTS, guard("jq -r .file | xargs npx prettier -w", "Edit", "PostToolUse"), null, {}],
  ["claude", PROJECTS, guard("./greet.sh", "", "SessionStart"), null, {}],
  ["codex", "home/.codex/hooks.json", guard("./check.sh", "", "PostToolUse"), "hooks.json", {}],
  ["codex", CODEXS, 'hooks.Stop = [{ hooks = [{ command = "./check.sh" }] }]', "hooks.Stop", {}],
  ["cursor", PROJECTS, guard("exit 2", "Edit"), "hooks.PreToolUse", {}],
  ["grok", CLAUDES, guard("exit 2"), "hooks.PreToolUse", {}],
  ["grok", GROKS, 'sandbox.profile = "read-only"', "profile read-only", {}],
  ["grok", GROKS, 'sandbox.profile = "read-only"', null, READ_ONLY],
  ["grok", GROKS, "sandbox.auto_allow_bash = false", "auto_allow_bash", {}],
  ["codex", CODEXS, 'default_permissions = ":read-only"', ":read-only", {}],
  ["codex", CODEXS, 'default_permissions = ":read-only"', null, READ_ONLY],
  [
    "codex",
    "checkout/.codex/config.toml",
    'default_permissions = "p"\npermissions.p.extends = ":read-only"',
    "profile p",
    {},
  ],
  ["codex", CODEXS, 'skills.config = [{ name = "deploy", enabled = false }]', null, {}],
  ["codex", CODEXS, 'projects."CHECKOUT".trust_level = "untrusted"', "trust_level", {}],
] as const)("%s names a limit only if it gives way: %s %s", async (agent, file, text, named, access) => {
  using t = bench(agent);
  t.write(t.defaults.cli.slice(t.dir.length), "#!/bin/sh\n", 0o755);
  t.write(file, text.replace("CHECKOUT", t.checkout));
  const { warnings } = await t.run({ protect: t.checkout, ...access });
  expect(warnings).toEqual(named ? [expect.stringContaining(named)] : []);
});

test("a .cursorignore line with an exception also covers deleted, set-up and new files", async () => {
  const files = { ".cursorignore": "*.csv\n!sample.csv\n", "sample.csv": "a\n", "pay.csv": "HIDDEN-WORDS\n" };
  await using repo = await sandbox({ files });
  await repo.sh("rm pay.csv; echo made.csv > .git/info/exclude; echo a > open.txt");
  repo.cursor.script([{ answer: APPROVED }]);
  await repo.run("inspect", "--host", "claude");
  expect(repo.cursor.calls().at(-1).prompt).not.toContain("HIDDEN-WORDS");

  const job = await repo.jobRunning("echo a > new.csv", "--apply", "--setup", "echo a > made.csv");
  expect(repo.cursor.calls().at(-1).config.permissions.deny.join()).toContain("made.csv");
  expect([job.applied, job.stopped]).toEqual([false, expect.stringContaining("new.csv")]);
});

test("a change that lifts a rule is not applied unread", async () => {
  await using repo = await sandbox({ files: { ".cursorignore": "hr/\n" } });
  const job = await repo.jobRunning(": > .cursorignore", "--apply");
  expect([job.applied, job.stopped]).toEqual([false, expect.stringContaining("what agents may do")]);
});
