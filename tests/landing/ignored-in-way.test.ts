import { expect, test } from "bun:test";
import { sandbox } from "../support/sandbox.ts";

test.each([
  [".env", "echo X=1 > .env; : > .gitignore"],
  ["conf/.env", "rm -r conf; echo X=1 > conf"],
])("an ignored %s in the way is named, and no rebase shows it to the agent", async (path, shell) => {
  await using repo = await sandbox({ files: { ".gitignore": ".env\n", "conf/a": "a\n" } });
  repo.write(path, "SECRET=mine\n");
  const { id } = await repo.jobRunning(shell);
  for (const command of [
    ["apply", id],
    ["resume", id, "--rebase"],
  ])
    expect((await repo.json(...command)).error).toMatchObject({
      code: "conflict",
      message: expect.stringContaining(`ignores in your checkout: ${path}.`),
      fix: expect.stringContaining(`Move that aside, then: claudor apply ${id}`),
    });
  expect((await repo.run("result", id)).stdout).toContain(`First move aside ${path}, which git ignores.`);

  repo.cursor.script([{ steps: [{ shell: "echo more > more" }] }]);
  const next = await repo.json("resume", id, "add more", "--wait");
  expect(await repo.sh(`cd '${next.workspace}'; grep -rl SECRET . || true`)).toBe("");
  expect((await repo.run("diff", next.id)).stdout).not.toContain("SECRET");
  await repo.sh(`mv ${path} ../aside`);
  expect((await repo.json("apply", next.id)).applied).toBe(true);
});
