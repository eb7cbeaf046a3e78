import { expect, test } from "bun:test";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { copyOfProject, freshMachine, lend, ROOT } from "./machine.ts";

test("scripts/try.sh shows a bad change held and a good one applied, and leaves nothing behind", async () => {
  await using machine = await freshMachine();
  lend(machine, "bun");
  const source = copyOfProject(machine);
  cpSync(join(ROOT, "tests/support"), join(source, "tests/support"), { recursive: true });

  const { stdout, code } = await machine.exec([join(source, "scripts/try.sh")]);
  expect(stdout).toStartWith("Using a scripted stand-in");
  expect(stdout).toMatch(/All tests pass now.*held back.*\+.*toBe\(1\).*\$ claudor resume/s);
  expect(stdout).toContain("$ cat add.js\nexport const add = (a, b) => a + b;\n");
  expect(code).toBe(0);
  // The machine's own Cursor is signed in, and nobody agreed to spend its quota.
  expect(machine.cursor.calls()).toEqual([]);
  expect(machine.has(machine.state)).toBe(false);
  expect(readdirSync(machine.env.TMPDIR).filter((name) => name.startsWith("claudor-"))).toEqual([]);
}, 120_000);
