// With CLAUDOR_TEST_PACKAGES, this tries the packages in that folder, which makes it a release's smoke test.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { globSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { version } from "../../package.json";
import { buildPackages, THIS_PLATFORM } from "../../scripts/package.ts";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { addToPath, expectToDelegate, freshMachine, lend, ROOT } from "./machine.ts";

const given = process.env.CLAUDOR_TEST_PACKAGES;
const scratch = mkdtempDisposableSync(join(tmpdir(), "claudor-test-"));
const packages = resolve(given ?? scratch.path);
beforeAll(() => (given ? undefined : buildPackages(packages)));
afterAll(() => scratch.remove());

const hasNpm = !!Bun.which("npm");
if (!hasNpm) console.warn("Skipping: the npm packages need npm");

async function unpackArchive(machine: Sandbox): Promise<void> {
  await machine.sh('mkdir ~/unpacked; tar -xzf "$archive" -C ~/unpacked; mv ~/unpacked/claudor ../bin/', {
    env: { archive: join(packages, `claudor-${version}-${THIS_PLATFORM}.tar.gz`) },
  });
}

async function installWithNpm(machine: Sandbox, ...names: string[]): Promise<void> {
  const takeBack = lend(machine, "node", "npm");
  const prefix = join(machine.home, "npm prefix");
  const files = names.map((name) => join(packages, `${name}-${version}.tgz`));
  const npm = ["npm", "install", "--global", "--offline", "--ignore-scripts", "--prefix", prefix];
  expect(await machine.exec([...npm, ...files])).toMatchObject({ code: 0 });
  takeBack();
  addToPath(machine, join(prefix, "bin"));
}

test("the binary alone works with no Bun and no Node, and its archive holds every skill", async () => {
  await using machine = await freshMachine();
  await unpackArchive(machine);
  expect(await machine.sh("command -v node || command -v bun || claudor --version")).toBe(version);
  await expectToDelegate(machine);
  expect(machine.listing(join(machine.home, "unpacked/skills"))).toEqual(
    machine.listing(join(ROOT, "skills")),
  );
});

test.skipIf(skipRealAgent("claude"))("Claude Code loads skills that were copied, and delegates", async () => {
  await using machine = await freshMachine();
  await unpackArchive(machine);
  await machine.sh("cd ~/unpacked; mkdir -p ~/.claude/skills; cp -R skills/. ~/.claude/skills/");
  using model = scriptedModel([{ shell: "claudor delegate 'make a file' --apply --wait" }, { say: "Done." }]);
  const stream = await machine.sh(
    "claude -p go --output-format stream-json --verbose --permission-mode manual --allowedTools 'Bash(claudor *)'",
    { env: useRealAgent("claude", { ...machine, model }) },
  );
  const { skills } = Bun.JSONL.parse(stream).find(({ subtype }) => subtype === "init");
  expect(skills).toEqual(expect.arrayContaining(globSync("*", { cwd: join(ROOT, "skills") })));
  expect(machine.read("made.txt")).toBe("made\n");
});

test.skipIf(!hasNpm)("the npm packages need no install script, and no Node afterwards", async () => {
  await using machine = await freshMachine();
  await installWithNpm(machine, "claudor", `claudor-${THIS_PLATFORM}`);
  await expectToDelegate(machine);
  await machine.sh("claudor setup --host claude --yes");
  expect(machine.read(join(machine.home, ".claude/settings.json"))).toContain(
    `claudor-${THIS_PLATFORM}/claudor`,
  );
});

test.skipIf(!hasNpm)("npm's main package alone names the package that it lacks", async () => {
  await using machine = await freshMachine();
  await installWithNpm(machine, "claudor");
  expect(await machine.exec(["sh", "-c", "claudor status"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`claudor-${THIS_PLATFORM}`),
  });
});
