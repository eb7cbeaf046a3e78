import { expect, test } from "bun:test";
import { sandbox } from "../support/sandbox.ts";

const SETTINGS = "../home/.claude/settings.json";

async function uninstallAfter(repo, edited: string, { setUpAgain = false } = {}) {
  repo.write(SETTINGS, '{"statusLine":{"type":"command","command":"echo mine"}}');
  await repo.run("setup", "--host", "claude", "--yes");
  const settings = JSON.parse(repo.read(SETTINGS));
  settings.statusLine.command = settings.statusLine.command.replace("'echo mine'", edited);
  repo.write(SETTINGS, JSON.stringify(settings));
  if (setUpAgain) await repo.run("setup", "--host", "claude", "--yes");
  const { stdout } = await repo.run("uninstall", "--yes");
  return { stdout, command: JSON.parse(repo.read(SETTINGS)).statusLine.command };
}

test.each([
  ["'echo newer'", "echo newer", true],
  [`'echo it'\\''s'`, "echo it's", false],
  ['"echo \\"a b\\""', 'echo "a b"', true],
])(
  "uninstall gives back a command that was edited to %s inside claudor's",
  async (edited, own, setUpAgain) => {
    await using repo = await sandbox();
    expect((await uninstallAfter(repo, edited, { setUpAgain })).command).toBe(own);
  },
);

test("a statusline that cannot be taken apart is kept, and named", async () => {
  await using repo = await sandbox();
  expect(await uninstallAfter(repo, "'echo mine' | cut -c1-80")).toEqual({
    stdout: expect.stringContaining("Kept the statusline"),
    command: expect.stringContaining("| cut"),
  });
});
