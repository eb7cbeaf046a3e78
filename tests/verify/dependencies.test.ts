import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { openRepo } from "../../src/git/repo.ts";
import { dependencyChange } from "../../src/verify/project/dependencies.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";

const json = (value) => JSON.stringify(value, null, 2);
const needs = (version, more = {}) => json({ name: "app", dependencies: { dep: version }, ...more });
const pyproject = (requirement, more = "") =>
  `[project]\nname = "app"\ndependencies = ["${requirement}"]\n${more}`;

/** Commits the edits, where null deletes, and compares with the commit before. */
async function change(repo: Sandbox, edits, proof = "") {
  for (const [path, content] of Object.entries<string>(edits)) {
    if (content === null) rmSync(repo.path(path));
    else repo.write(path, content);
  }
  await repo.commit();
  return dependencyChange(await openRepo(repo.root), "HEAD~^{tree}", "HEAD^{tree}", proof);
}

/** Runs an install command with programs that only print where and how they were called. */
async function calls(repo: Sandbox, install: string, env = {}) {
  const programs = "npm pnpm yarn bun uv poetry bundle composer cargo go".split(" ");
  for (const path of [...programs.map((name) => `${repo.binDir}/${name}`), ".venv/bin/python"]) {
    repo.write(path, `#!/bin/sh\necho ".\${PWD#${repo.root}}: \${0##*/} $*"\n`);
  }
  await repo.sh(`cd ${repo.binDir} && chmod +x ${programs.join(" ")} ${repo.root}/.venv/bin/python`);
  const { stdout, stderr, code } = await repo.exec(["/bin/sh", "-c", install], { env });
  return { lines: stdout.replaceAll(repo.root, "TOP").split("\n").slice(0, -1), stderr, code };
}

test("scripts, a project's own version, comments, formatting and tool settings are no dependencies", async () => {
  const project = (version, note) => ({
    "package.json": needs("1", { version, scripts: { test: note } }),
    "package-lock.json": json({
      version,
      packages: { "": { version }, "node_modules/dep": { version: "1" } },
    }),
    "pnpm-workspace.yaml": `# ${note}\npackages: [a]\nloglevel: ${note}\n`,
    "pyproject.toml": pyproject("dep==1", `version = "${version}"\n[tool.ruff]\nsrc = ["${note}"]\n`),
    "uv.lock": `[[package]]\nname = "app"\nversion = "${version}"\nsource = { editable = "." }\n`,
    "setup.py": `setup(version="${version}", install_requires=["dep[x]>=1"]) # ${note}\n`,
    "setup.cfg": `[metadata]\nversion = ${version}\n[options]\ninstall_requires =\n  dep\nzip_safe = ${note}\n`,
    "requirements.txt": `# ${note}\ndep==1  # ${note}\n`,
    "Cargo.toml": `[package]\nversion = "${version}"\n[dependencies]\ndep = "1"\n`,
    "go.mod": `module app // ${note}\nrequire example.com/dep v1.0.0\n`,
    "pom.xml": `<project><version>${version}</version><dependencies>dep</dependencies></project>`,
    "patches/kernel.patch": note,
    "tests/fixtures/old/package.json": needs(version),
  });
  await using repo = await sandbox({ files: project("1.0.0", "one") });
  expect(await change(repo, project("2.0.0", "two"))).toBeNull();
  expect(await change(repo, { "package.json": `\uFEFF${needs("1").replaceAll("\n", "\r\n")}` })).toBeNull();
  expect(await change(repo, { "tools/package.json": json({ type: "module", dependencies: {} }) })).toBeNull();
});

const BUMP = { "package.json": needs("2") };
const NODE = { "package.json": needs("1") };
const VENV = { ".gitignore": ".venv\n", ".venv/pyvenv.cfg": "", ".venv/bin/pip": "" };

test.each([
  ["npm", NODE, BUMP, ".: npm install"],
  ["pnpm", { ...NODE, "pnpm-lock.yaml": "" }, BUMP, ".: pnpm install --no-frozen-lockfile"],
  ["Yarn 1", { ...NODE, "yarn.lock": "# v1\n" }, BUMP, ".: yarn install --non-interactive"],
  ["Yarn 4", { ...NODE, "yarn.lock": "__metadata:\n" }, BUMP, ".: yarn install --no-immutable"],
  [
    "Bun, with an ignored lock file",
    { ...NODE, ".gitignore": "bun.lock\n", "bun.lock": "" },
    BUMP,
    ".: bun ",
  ],
  ["a lock file alone", { ...NODE, "yarn.lock": "a" }, { "yarn.lock": "b" }, ".: yarn install"],
  ["an override", NODE, { "package.json": needs("1", { overrides: { x: "2" } }) }, ".: npm install"],
  ["a patch", NODE, { "patches/dep+1.0.0.patch": "x" }, ".: npm install"],
  [
    "a workspace's package",
    { "pnpm-workspace.yaml": "packages: ['packages/*']", "packages/a/package.json": needs("1") },
    { "packages/a/package.json": needs("2") },
    ".: pnpm install",
  ],
  ["a nested project", NODE, { "-it's $(web)/package.json": needs("2") }, "./-it's $(web): npm install"],
  [
    "uv",
    { "api/uv.lock": "", "api/pyproject.toml": pyproject("dep==1") },
    { "api/pyproject.toml": pyproject("dep==2") },
    "./api: uv sync",
  ],
  ["Poetry", { "poetry.lock": "a" }, { "poetry.lock": "b" }, ".: poetry install"],
  ["pip", VENV, { "requirements-dev.txt": "dep==2" }, "--no-user -r TOP/requirements-dev.txt"],
  [
    "pyproject.toml without a lock file",
    { ...VENV, "pyproject.toml": pyproject("dep>=1") },
    { "pyproject.toml": pyproject("dep>=2") },
    "--no-user -- dep>=2",
  ],
  ["Bundler", { Gemfile: "gem 'a', '1'" }, { Gemfile: "gem 'a', '2'" }, ".: bundle install"],
  ["Composer", {}, { "composer.json": json({ require: { "a/b": "2" } }) }, ".: composer install"],
  [
    "vendored Go",
    { "vendor/modules.txt": "" },
    { "go.mod": "require a.example/b v2.0.0" },
    ".: go mod vendor",
  ],
])("a change is installed by the project's own tool: %s", async (_, files, edits, call) => {
  await using repo = await sandbox({ files });
  const { files: changed, install } = await change(repo, edits);
  expect(changed).toEqual(Object.keys(edits));
  const { lines, code } = await calls(repo, install);
  expect(code).toBe(0);
  expect(lines.at(-1)).toContain(call);
});

test.each([
  ["Cargo.toml", '[dependencies]\ndep = "2"\n'],
  ["go.mod", "require example.com/dep v2.0.0\n"],
  ["pom.xml", "<dependencies><dependency>dep</dependency></dependencies>"],
  ["app/build.gradle.kts", 'implementation("org.example:dep:2")'],
])("%s needs no install, since each run resolves it", async (path, content) => {
  await using repo = await sandbox();
  expect(await change(repo, { [path]: content })).toEqual({ files: [path], install: null });
});

test.each([
  ["there is no virtual environment", {}, { "requirements.txt": "dep==2" }, {}],
  ["the active environment is outside", VENV, { "requirements.txt": "dep==2" }, { VIRTUAL_ENV: "/envs/a" }],
  ["uv's environment is outside", {}, { "uv.lock": "b" }, { UV_PROJECT_ENVIRONMENT: "/envs/a" }],
  ["the tool is unknown", {}, { "environment.yml": "dependencies: [dep=2]" }, {}],
])("nothing is installed, and the command fails, when %s", async (_, files, edits, env) => {
  await using repo = await sandbox({ files });
  const { install } = await change(repo, edits);
  expect(await calls(repo, install, env)).toEqual({
    lines: [],
    stderr: expect.stringContaining("Set claudor.setup"),
    code: 1,
  });
});

test.each(["pytest -q", "~/envs/a/bin/python -m pytest"])(
  "`%s` would not import what .venv gets, so it is refused",
  async (proof) => {
    await using repo = await sandbox({ files: VENV });
    const { install } = await change(repo, { "requirements.txt": "dep==2" }, proof);
    expect(await calls(repo, install)).toMatchObject({ lines: [], code: 1 });
  },
);
