import { expect } from "bun:test";
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { type Sandbox, sandbox } from "../support/sandbox.ts";

export const ROOT = join(import.meta.dir, "../..");
const LEFT_OUT = /^(node|nodejs|npm|npx|bun|bunx|claudor)$/;

/** A sandbox whose PATH has the system's programs and the stand-in Cursor, but no claudor, Node or Bun. */
export async function freshMachine(): Promise<Sandbox> {
  const machine = await sandbox();
  rmSync(join(machine.binDir, "claudor"));
  symlinkSync(Bun.which("git"), join(machine.binDir, "git"));
  const system = join(machine.top, "system");
  mkdirSync(system);
  const programs = ["/bin", "/usr/bin"].flatMap((folder) =>
    readdirSync(folder).map((name) => [name, join(folder, name)] as const),
  );
  for (const [name, path] of new Map(programs))
    if (!LEFT_OUT.test(name)) symlinkSync(path, join(system, name));
  machine.env.PATH = `${machine.binDir}:${system}`;
  machine.cursor.script([{ steps: [{ write: "made.txt", content: "made\n" }], repeat: true }]);
  return machine;
}

/** Puts these programs of ours on the machine's PATH, and returns the way to take them off again. */
export function lend(machine: Sandbox, ...names: string[]): () => void {
  for (const name of names)
    symlinkSync(name === "bun" ? process.execPath : Bun.which(name), join(machine.binDir, name));
  return () => {
    for (const name of names) rmSync(join(machine.binDir, name));
  };
}

export function addToPath(machine: Sandbox, folder: string): void {
  machine.env.PATH = `${folder}:${machine.env.PATH}`;
}

/** The project's files with their dependencies, in a folder whose name has a space. */
export function copyOfProject(machine: Sandbox): string {
  const copy = join(machine.top, "claudor source");
  const listed = Bun.spawnSync(["git", "ls-files", "-zco", "--exclude-standard", ":!tests"], { cwd: ROOT });
  for (const path of listed.stdout.toString().split("\0").filter(Boolean))
    if (existsSync(join(ROOT, path))) cpSync(join(ROOT, path), join(copy, path));
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  return copy;
}

/** How every way of installing ends: the `claudor` on PATH takes a job from delegate to apply. */
export async function expectToDelegate(machine: Sandbox): Promise<void> {
  await machine.sh('id=$(claudor delegate "make a file"); claudor wait "$id"; claudor apply "$id"');
  expect(machine.read("made.txt")).toBe("made\n");
}
