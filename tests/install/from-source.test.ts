import { expect, test } from "bun:test";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { addToPath, copyOfProject, expectToDelegate, freshMachine, lend } from "./machine.ts";

test("install.sh builds, says what PATH lacks, and upgrades under a running job", async () => {
  await using machine = await freshMachine();
  const source = copyOfProject(machine);
  const install = () => machine.exec([join(source, "scripts/install.sh")]);
  const folder = join(machine.home, ".local/bin");
  const takeBack = lend(machine, "bun");

  const first = await install();
  expect(first).toMatchObject({ code: 0, stdout: expect.stringContaining(`${folder} is not on your PATH`) });
  expect(first.stdout).toContain("claudor setup");
  expect(existsSync(join(machine.home, ".claude"))).toBe(false);

  addToPath(machine, folder);
  const gate = machine.gate();
  machine.cursor.script([{ steps: gate.steps }, { steps: [{ write: "made.txt", content: "made\n" }] }]);
  const id = await machine.sh("claudor delegate slowly");
  await gate.reached();
  const old = statSync(join(folder, "claudor")).ino;
  expect(await install()).toMatchObject({ code: 0, stdout: expect.not.stringContaining("PATH") });
  const upgraded = statSync(join(folder, "claudor")).ino;
  expect(upgraded).not.toBe(old);
  gate.open();
  await machine.sh(`claudor wait ${id}`);

  machine.write(join(source, "src/main.ts"), "not a program (");
  expect(await install()).toMatchObject({ code: 1, stderr: expect.stringContaining("main.ts") });
  expect([readdirSync(folder), statSync(join(folder, "claudor")).ino]).toEqual([["claudor"], upgraded]);

  takeBack();
  await expectToDelegate(machine);
});

test("on a terminal, install.sh offers setup, and names a claudor that comes first on PATH", async () => {
  await using machine = await freshMachine();
  lend(machine, "bun");
  await machine.sh("mkdir ~/.claude; ln -s /bin/sh ../bin/claudor");
  let screen = "";
  const installer = Bun.spawn([join(copyOfProject(machine), "scripts/install.sh"), "../my tools"], {
    cwd: machine.root,
    env: machine.env,
    terminal: {
      data(terminal, bytes) {
        screen += Buffer.from(bytes);
        if (screen.endsWith("[y/N] ")) terminal.write("y\n");
      },
    },
  });
  expect(await installer.exited).toBe(0);
  installer.terminal.close();
  expect(screen).toContain(`Your PATH finds ${machine.binDir}/claudor instead`);
  expect(machine.read(join(machine.home, ".claude/settings.json"))).toContain("my tools/claudor");
});

test("install.sh says what it needs", async () => {
  await using machine = await freshMachine();
  const script = join(copyOfProject(machine), "scripts/install.sh");
  expect(await machine.exec([script, "--nope"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^Usage/),
  });
  expect(await machine.exec([script])).toMatchObject({ code: 1, stderr: expect.stringContaining("or npm") });
});

test.skipIf(skipRealAgent("claude"))(
  "the plugin builds claudor at its first use in Claude Code",
  async () => {
    await using machine = await freshMachine();
    lend(machine, "bun");
    using model = scriptedModel([
      { shell: "claudor delegate 'make a file' --apply --wait" },
      { say: "Done." },
    ]);
    await machine.sh(
      `claude plugin marketplace add "$source"
    claude plugin install claudor@claudor
    claude -p go --permission-mode manual --allowedTools 'Bash(claudor *)'`,
      { env: { ...useRealAgent("claude", { ...machine, model }), source: copyOfProject(machine) } },
    );
    expect(machine.read("made.txt")).toBe("made\n");
  },
);
