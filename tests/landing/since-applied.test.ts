import { expect, test } from "bun:test";
import { sandbox } from "../support/sandbox.ts";
import { numbered, rowOf } from "./support.ts";

const files = { "a.txt": numbered() };
const EDIT = "perl -pi -e 's/^line 1$/job/' a.txt; seq 50 > new.txt";
const PROOF = ["--proof", "grep job a.txt"];

test.each([
  ["git stash -uq", "git stash pop -q"],
  ["git add .; git commit -qm job; git revert --no-edit HEAD", "git reset -q --hard HEAD~"],
  ["git add .; git commit -qm job; git switch -qc other HEAD~", "git switch -q main"],
])("after `%s` no reader says that the change is there, until it is back", async (takeOut, bringBack) => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT, ...PROOF, "--apply");
  await repo.sh(takeOut);
  expect(await rowOf(repo, id)).toBe("applied, now absent");
  for (const command of ["status", "result", "wait"])
    expect((await repo.run(command, id)).stdout).toMatch(
      /applied, now absent\.[\s\S]*a\.txt, new\.txt is not in your checkout now[\s\S]*again: claudor apply/,
    );
  const absent = { applied: true, since_applied: { state: "absent", files: ["a.txt", "new.txt"] } };
  expect([await repo.json("result", id), ...(await repo.json("status"))]).toMatchObject([absent, absent]);
  await repo.sh(bringBack);
  expect(await rowOf(repo, id)).toBe("applied, proved");
});

test("git is asked only after a file of the change was written, and an edit beside it changes no word", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT, ...PROOF, "--apply");
  const withoutGit = async () =>
    (await repo.json("status", id, { env: { PATH: repo.binDir } })).since_applied?.state;
  expect(await withoutGit()).toBeUndefined();
  await repo.sh("echo mine >> a.txt");
  expect(await withoutGit()).toBe("unknown");
  expect(await rowOf(repo, id)).toBe("applied, proved");
  expect(await withoutGit()).toBeUndefined();
  await repo.sh("perl -pi -e 's/job/mine/' a.txt");
  expect(await rowOf(repo, id)).toBe("applied, changed since");
  expect(await withoutGit()).toBe("changed");
});

test("a list looks for five changes at a time, and speaks of the others in the past", async () => {
  await using repo = await sandbox({ files });
  let after = [];
  for (const name of "abcdef")
    after = ["--after", (await repo.jobRunning(`echo ${name} > ${name}`, "--apply", ...after)).id];
  await repo.sh("git stash -uq");
  const words = async () =>
    (await repo.run("status", "--limit", "9")).stdout.match(/was applied|now absent/g);
  expect(await words()).toEqual([...Array(5).fill("now absent"), "was applied"]);
  expect(await words()).toEqual(Array(6).fill("now absent"));
});

test("a race whose entrant was applied and stashed says so", async () => {
  await using repo = await sandbox({ files, cursor: [{ steps: [{ shell: EDIT }], repeat: true }] });
  const race = await repo.json(
    "race",
    "do it",
    "--with",
    "cursor",
    "--with",
    "cursor:composer-2.5",
    "--wait",
  );
  await repo.sh(`claudor apply ${race.entrants[0].id}; git stash -uq`);
  expect(await rowOf(repo, race.id)).toBe("entrant applied, now absent");
});

test("undo names the jobs on top of a change, whose proofs count again once it is back", async () => {
  await using repo = await sandbox({ files });
  const adding = (name: string, ...flags: string[]) =>
    repo.jobRunning(`touch ${name}`, "--proof", `test -e ${name}`, "--apply", ...flags);
  const earlier = await adding("earlier");
  const first = await repo.jobRunning(EDIT, ...PROOF, "--apply");
  const [second, later] = [await adding("second", "--after", first.id), await adding("later")];
  const rows = () => Promise.all([earlier, second, later].map(({ id }) => rowOf(repo, id)));

  const { stdout } = await repo.run("undo", first.id);
  expect(stdout).toContain(`Job ${second.id} builds on it and is still applied`);
  expect(stdout).toContain(`not proved without it: ${later.id}.`);
  expect(await rows()).toEqual(["applied, proved", "applied, merge untested", "applied, merge untested"]);
  expect((await repo.run("result", second.id)).stdout).toContain(
    `on top of ${first.id}, which your checkout no longer has`,
  );
  expect((await repo.json("result", second.id)).missing_beneath).toEqual([first.id]);

  await repo.run("apply", first.id);
  expect(await rows()).toEqual(Array(3).fill("applied, proved"));
  await repo.sh("git checkout -q a.txt");
  expect(await rowOf(repo, second.id)).toBe("applied, merge untested");
});

test("undo says how to move back a file that the job made", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT, "--apply");
  await repo.sh("mv new.txt 'my name.txt'; mv a.txt ..");
  await repo.sh((await repo.json("undo", id)).error.fix.match(/\((mv .*)\), then/)[1]);
  expect((await repo.json("undo", id)).error.fix).toContain("bring back a.txt");
  await repo.sh(`mv ../a.txt .; claudor undo ${id}`);
  expect(repo.listing()).toEqual(files);
});

test("an apply that finds its change in the checkout offers no undo, which would refuse", async () => {
  await using repo = await sandbox({ files: { list: "one\n" } });
  const { id } = await repo.jobRunning("echo two > list");
  repo.write("list", "two\n");
  const said = [await repo.run("apply", id), await repo.run("result", id), await repo.run("apply", id)];
  expect(said[0].stdout).toContain("had it already");
  expect(said.map(({ stdout, stderr }) => stdout + stderr).join()).not.toContain("claudor undo");
});

test.each([
  [
    "in another place",
    "git checkout a.txt; perl -pi -e 's/^line 10$/checked\\n$&/' a.txt",
    "applied, changed since",
  ],
  ["moved with its neighbours", "tail -n +6 a.txt > b; head -5 a.txt >> b; mv b a.txt", "applied, proved"],
])("a job's line %s reads as that", async (_, edit, row) => {
  await using repo = await sandbox({ files });
  const insert = "perl -pi -e 's/^line 3$/checked\\n$&/' a.txt";
  const { id } = await repo.jobRunning(insert, "--proof", "grep checked a.txt", "--apply");
  await repo.sh(edit);
  expect(await rowOf(repo, id)).toBe(row);
});

async function twoAppliedTurns(repo, edit) {
  const first = await repo.jobRunning(edit, "--apply");
  const second = await followUp(repo, first.id, "echo two > b.txt");
  return [first.id, second.id];
}

async function followUp(repo, id, shell) {
  repo.cursor.script([{ steps: [{ shell }] }]);
  const job = await repo.json("resume", id, "more", "--wait");
  await repo.run("apply", job.id);
  return job;
}

test("an applied follow-up does not hide that the first change is gone", async () => {
  await using repo = await sandbox({ files });
  const [first, second] = await twoAppliedTurns(repo, "echo one >> a.txt");
  await repo.git("checkout", "a.txt");
  expect(await rowOf(repo, second)).toBe("applied, changed since");
  expect((await repo.json("result", first)).since_applied).toEqual({ state: "absent", files: ["a.txt"] });
  await repo.run("apply", first);
  expect([repo.read("a.txt"), await rowOf(repo, second)]).toEqual([
    `${numbered()}one\n`,
    "applied, no proof",
  ]);
  await repo.sh(
    `git checkout a.txt; claudor prune --all; git apply ${repo.state}/saved/${first}/change.patch`,
  );
  expect(repo.read("a.txt")).toEndWith("one\n");
});

test("an undone first turn stays pending when a follow-up that lacks it lands from the same files", async () => {
  await using repo = await sandbox({ files });
  const [first, second] = await twoAppliedTurns(repo, "echo one > n.txt");
  await repo.sh(`claudor undo ${second}; claudor undo ${first}`);
  await followUp(repo, second, "echo three > c.txt");
  await repo.sh(`claudor prune --all; claudor apply ${first}`);
  expect(["n.txt", "b.txt", "c.txt"].map((name) => repo.read(name))).toEqual(["one\n", "two\n", "three\n"]);
});

test.each([
  ["# job", "applied, changed since"],
  ["  // job", "applied, changed since"],
  ["<!-- job -->", "applied, changed since"],
  ["job # why", "applied, proved"],
])("a line of the change that now reads `%s` leaves it %s", async (line, row) => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT, ...PROOF, "--apply");
  repo.write("a.txt", repo.read("a.txt").replace("job", line));
  expect(await rowOf(repo, id)).toBe(row);
});
