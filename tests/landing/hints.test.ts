import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { sandbox } from "../support/sandbox.ts";

test("run says what becomes of the files that it writes in a copy that is not opened", async () => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("touch new");
  expect((await repo.run("run", id, "--", "sh", "-c", "echo formatted > new")).stderr).toContain(
    `changed new in the copy, and not the change of job ${id}`,
  );
  expect((await repo.run("run", id, "--", "true")).stderr).toBe("");
  const { saved } = await repo.json("apply", id);
  expect([repo.read("new"), readFileSync(saved[0].path, "utf8")]).toEqual([
    "",
    expect.stringContaining("+formatted"),
  ]);
});

test("status has jobs that follow each other proved as they land", async () => {
  await using repo = await sandbox();
  const first = await repo.jobRunning("touch one", "--proof", "test -e one");
  const second = await repo.jobRunning("touch two", "--proof", "test -e two", "--after", first.id);
  const next = `Next: claudor apply ${first.id} ${second.id} --prove\n`;
  expect((await repo.run("status")).stdout).toEndWith(next);
  await repo.sh(`EDITOR=true claudor open ${first.id}; claudor run ${first.id} -- touch more`);
  expect((await repo.run("result", second.id)).stdout).toEndWith(next.replace("Next", "Then"));
});

test("a race does not give its reason for a winner that was edited since", async () => {
  await using repo = await sandbox({ cursor: [{ model: "composer-2.5", steps: [{ shell: "touch new" }] }] });
  const entrants = ["--with", "cursor:composer-2.5", "--with", "cursor:grok-4.7-high"];
  const { id, winner } = await repo.json("race", "do it", ...entrants, "--proof", "test -e new", "--wait");
  expect((await repo.run("result", id)).stdout).toContain(`Winner: ${winner}, because it alone passed`);
  await repo.sh(`EDITOR=true claudor open ${id}; claudor run ${id} -- touch more`);
  expect((await repo.run("result", id)).stdout).toContain(
    `Winner: ${winner}, as decided before ${winner} was edited`,
  );
});

test("a text that resume takes for an id starts nothing, and gets the command that was meant", async () => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("touch new");
  const fixFor = async (...words: string[]) => (await repo.json(...words)).error.fix;
  expect(await fixFor("resume", "more")).toEndWith(`claudor resume ${id} more`);
  expect(await fixFor("resume", "add", "tests")).toMatch(new RegExp(`claudor resume ${id} .add tests.$`));
  expect(await fixFor("steer", "stop")).toEndWith("claudor steer ID stop");
  expect(await repo.json("status")).toHaveLength(1);
});
