import { expect, test } from "bun:test";
import { entries, supervisorGone } from "../support/inside.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";

const FILES = { "README.md": "# Project\n", "sub/x": "x\n", ".gitignore": "*.local\n" };
const SETS_ASIDE = `git switch -qc fix; echo branch > w; git add w; git commit -qm w; git switch -q main; git gc -q
  for n in older newer; do echo $n > s; git stash -qu; done; echo job > README.md`;
const RACE = ["race", "do it", "--with", "cursor:composer-2.5", "--with", "cursor:grok-4.7-high", "--wait"];

const writing = (...names: string[]) => names.map((name) => ({ steps: [{ write: name, content: name }] }));

/** Runs each command that the output offers, from a subfolder. */
async function followAdvice(repo: Sandbox, said: string) {
  for (const [, command] of said.matchAll(/To (?:add|get) them: (.*)/g))
    await repo.sh(command, { cwd: "sub" });
}

test.each([
  ["apply", (id) => ["apply", id]],
  ["discard", (id) => ["discard", id]],
  ["resume --rebase", (id) => ["resume", id, "--rebase", "--wait"]],
])("%s first saves hand edits, branches and every stash entry, and says where", async (_, command) => {
  await using repo = await sandbox({ files: FILES });
  const { id, workspace } = await repo.jobRunning(SETS_ASIDE);
  repo.write(`${workspace}/hand`, "by hand\n");
  const { stdout } = await repo.run(...command(id));
  expect(repo.has(`${workspace}/hand`)).toBe(false);
  await repo.run("prune", "--all");

  await followAdvice(repo, stdout);
  expect(repo.read("hand")).toBe("by hand\n");
  const [owner] = (await repo.git("branch", "--list", "*/fix")).trim().split("/");
  const shown = await repo.git(
    "show",
    ...["fix:w", "stash@0^3:s", "stash@1^3:s"].map((at) => `${owner}/${at}`),
  );
  expect(shown).toBe("branch\nnewer\nolder");
});

const COMMIT = "echo only > m; git add m; git commit -qm m";
const DETACHED = `git checkout -q --detach; ${COMMIT}; git checkout -q -`;

test.each([
  ["agent", DETACHED, "left@0:m"],
  ["agent", `${COMMIT}; git reset -q --hard HEAD~`, "left@0:m"],
  ["agent", "echo only > m; git add m; rm m", "staged@0:m"],
  ["user", DETACHED, "left@0:m"],
  ["user", `${COMMIT}; rm m`, "left@0:m"],
  ["user", "echo only > README.md; git add -u; echo job > README.md", "staged@0:README.md"],
])("what only git has after the %s ran `%s` is saved", async (who, script, where) => {
  await using repo = await sandbox({ files: FILES });
  const { id } = await repo.jobRunning(`${who === "agent" ? script : ":"}; echo job > README.md`);
  if (who === "user") await repo.run("run", id, "--", "sh", "-c", script);
  const { stdout } = await repo.run("apply", id);
  await repo.run("prune", "--all");
  await followAdvice(repo, stdout);
  expect(await repo.git("show", `${id}/${where}`)).toBe("only");
});

test("an agent's amend, soft reset, look at an old commit and staged draft are not saved", async () => {
  await using repo = await sandbox({ files: FILES });
  const { id } = await repo.jobRunning(`${COMMIT}; git checkout -q HEAD~; git checkout -q -
    echo better > m; git commit -qa --amend -m m; git reset -q --soft HEAD~
    echo draft > README.md; git add -u; echo job > README.md`);
  expect((await repo.json("apply", id)).saved).toBeUndefined();
});

test.each([true, false])(
  "edits to dependencies are saved and named, but no install (opened: %p)",
  async (opened) => {
    const names = ["dist/app.js", "node_modules/x/i.js", "node_modules/x/new.js"];
    await using repo = await sandbox({ files: { ...FILES, ".gitignore": "node_modules\ndist\n" } });
    for (const path of [
      "dist/app.js",
      "node_modules/x/i.js",
      "node_modules/x/same.js",
      "sub/node_modules/y/0.js",
    ])
      repo.write(path, "brought\n");
    const { id } = await repo.jobRunning("echo job > README.md");
    if (opened) await repo.json("open", id);
    const script = `mkdir node_modules/.cache; for f in ${names.join(" ")} node_modules/.cache/c
    do echo mine > $f; done; for n in $(seq 150); do echo installed > sub/node_modules/y/$n.js; done`;
    await repo.run("run", id, "--", "sh", "-c", script);
    const { stdout } = await repo.run("apply", id);
    for (const name of names) expect(stdout).toContain(name);
    expect(repo.listing(stdout.match(/saved in (.*)/)[1])).toMatchObject(
      Object.fromEntries(names.map((name) => [name, "mine\n"])),
    );
    expect((await repo.json("result", id)).saved[0].names.sort()).toEqual(names);
  },
);

test("edits in the midst of an install are saved, or else kept with it until the job is pruned", async () => {
  await using repo = await sandbox({ files: { ...FILES, ".gitignore": "node_modules\n" } });
  repo.write("node_modules/old/i.js", "brought\n");
  const { id, workspace } = await repo.jobRunning("echo job > README.md");
  await repo.json("open", id);
  const script = `mkdir new; for n in $(seq 150); do echo installed > new/$n.js; done
    echo during > old/i.js; echo unseen >> new/1.js; echo {} > .package-lock.json
    until [ new/2.js -nt .package-lock.json ]; do echo after > new/2.js; done`;
  await repo.sh(script, { cwd: `${workspace}/node_modules` });
  const { stdout } = await repo.run("apply", id);
  const [edits, install] = [/saved in (.*)/, /it is in (.*)/].map((where) => stdout.match(where)[1]);
  expect(repo.listing(`${edits}/node_modules`)).toEqual({ "old/i.js": "during\n", "new/2.js": "after\n" });
  expect(repo.read(`${install}/node_modules/new/1.js`)).toBe("installed\nunseen\n");
  await supervisorGone(repo, id);
  await repo.run("prune", "--all");
  expect([repo.has(edits), repo.has(install)]).toEqual([true, false]);
});

test.each([1, 12])(
  "an agent's `git rm --cached` of %d files is told, with a command that does it",
  async (count) => {
    const tracked = Object.fromEntries(Array.from({ length: count }, (_, at) => [`my ${at}.cfg`, "x\n"]));
    await using repo = await sandbox({ files: { ...FILES, ...tracked } });
    const { id, warnings } = await repo.jobRunning("git rm -q --cached *.cfg; echo '*.cfg' >> .gitignore");
    expect(warnings).toEqual([expect.stringContaining("my 0.cfg")]);
    const { stdout } = await repo.run("apply", id, "--commit");
    await repo.sh(stdout.match(/To do that too: (.*)/)[1], { cwd: "sub" });
    expect(await repo.git("ls-files", "*.cfg")).toBe("");
    expect(repo.read("my 0.cfg")).toBe("x\n");
  },
);

test.each([1, 12])(
  "%d empty folders are in no proof, and are told with a command that makes them",
  async (count) => {
    await using repo = await sandbox({ files: { ...FILES, "emptied/x": "x\n" } });
    await repo.sh("mkdir mine");
    const { id, warnings, proof } = await repo.jobRunning(
      `for n in $(seq ${count}); do mkdir -p "var/my $n"; done; mkdir -p mine a.local/b; rm emptied/x`,
      ...["--proof", "test ! -e var"],
    );
    expect(proof.passed).toBe(true);
    expect(warnings).toEqual([expect.stringContaining("lack var/my 1/")]);
    expect(warnings[0]).not.toMatch(/mine|a\.local|emptied/);
    await repo.sh((await repo.run("apply", id)).stdout.match(/To do that too: (.*)/)[1], { cwd: "sub" });
    expect(entries(repo.path("var"))).toHaveLength(count);
  },
);

test("a folder that a fix round fills is no longer told of", async () => {
  const cursor = ["mkdir logs; touch a", "touch logs/.gitkeep"].map((shell) => ({ steps: [{ shell }] }));
  await using repo = await sandbox({ cursor });
  const job = await repo.job("do it", "--proof", "test -d logs");
  expect(job).toMatchObject({ proof: { passed: true }, warnings: [] });
  expect(repo.cursor.calls()).toHaveLength(2);
});

test("prune saves a copy's edits, and keeps the job until its result has said where", async () => {
  await using repo = await sandbox({ files: FILES });
  const [edited, untouched] = [await repo.job("one"), await repo.job("two")];
  await Promise.all([edited, untouched].map(({ id }) => supervisorGone(repo, id)));
  repo.write(`${edited.workspace}/hand`, "by hand\n");
  repo.write(`${edited.workspace}/notes.local`, "ignored\n");
  expect(await repo.json("prune", "--all")).toMatchObject({
    pruned: [untouched.id],
    saved: `${repo.state}/saved`,
  });
  expect(repo.has(edited.workspace)).toBe(false);

  const { stdout } = await repo.run("result", edited.id);
  expect((await repo.json("prune", "--all")).pruned).toEqual([edited.id]);
  await followAdvice(repo, stdout);
  expect(repo.read("hand")).toBe("by hand\n");
  expect(repo.listing(stdout.match(/saved in (.*)/)[1])).toEqual({ "notes.local": "ignored\n" });
});

test("an edit made while the proof runs outlives --apply", async () => {
  await using repo = await sandbox({
    files: FILES,
    cursor: writing("a"),
    env: { CLAUDOR_PROOF_CONTROLS: "0" },
  });
  const gate = repo.gate();
  const { id, workspace } = await repo.json("delegate", "do it", "--apply", "--proof", gate.command);
  await gate.reached();
  repo.write(`${workspace}/hand`, "by hand\n");
  gate.open();
  await followAdvice(repo, (await repo.run("wait", id)).stdout);
  expect(repo.listing()).toMatchObject({ a: "a", hand: "by hand\n" });
});

test("discard keeps the files of a change that git could not save", async () => {
  await using repo = await sandbox();
  const { id, error } = await repo.jobRunning("echo work > a; truncate -s 3G core");
  expect(error.code).toBe("snapshot_too_large");
  const { saved } = await repo.json("discard", id);
  expect(entries(saved[0].path)).toEqual(["a", "core"]);
  expect(repo.read(`${saved[0].path}/a`)).toBe("work\n");
});

test("nothing is saved from a copy that holds only its change, even when the repository is gone", async () => {
  await using repo = await sandbox();
  const committed = await repo.jobRunning("git branch old; echo a > a; git add a; git commit -qm a");
  const orphan = await repo.jobRunning("echo b > b");
  await repo.run("apply", committed.id);
  await repo.sh("rm -rf .git");
  expect((await repo.json("discard", orphan.id)).discarded).toBe(true);
  expect([repo.has(orphan.workspace), repo.has(`${repo.state}/saved`)]).toEqual([false, false]);
});

test("applying a race saves what was edited in any entrant's copy", async () => {
  await using repo = await sandbox({ files: FILES, cursor: writing("j", "j") });
  const race = await repo.json(...RACE, "--proof", "test -e j");
  for (const { id } of race.entrants) repo.write(`${(await repo.json("status", id)).workspace}/${id}`, id);
  await followAdvice(repo, (await repo.run("apply", race.id)).stdout);
  for (const { id } of race.entrants) expect(repo.read(id)).toBe(id);
});

test.each(["apply", "discard"])("%s of a race frees the copy of every entrant", async (command) => {
  await using repo = await sandbox({ cursor: writing("j", "loser") });
  const race = await repo.json(...RACE, "--proof", "test -e j");
  const entrants = await Promise.all(race.entrants.map(({ id }) => repo.json("status", id)));
  const kept = () => entrants.filter(({ workspace }) => repo.has(workspace));
  expect(kept()).toHaveLength(2);
  await repo.run(command, race.id);
  expect(kept()).toEqual([]);
});

test("applying an entrant frees the others, which can still be applied", async () => {
  await using repo = await sandbox({ cursor: writing("one", "two") });
  const [first, second] = (await repo.json(...RACE)).entrants;
  await repo.run("apply", first.id);
  const loser = await repo.json("status", second.id);
  expect([loser.discarded, repo.has(loser.workspace)]).toEqual([true, false]);
  await repo.run("apply", second.id);
  expect([repo.has("one"), repo.has("two")]).toEqual([true, true]);
});

test("discarding a follow-up leaves the first change, to keep and to go on from", async () => {
  await using repo = await sandbox({ cursor: writing("one", "two", "three") });
  const first = await repo.job("one");
  const second = await repo.json("resume", first.id, "two", "--wait");
  expect((await repo.run("discard", second.id)).stdout).toContain(`The change of ${first.id} is still there`);
  expect((await repo.json("prune", "--all")).pruned).toEqual([]);
  expect((await repo.run("status", first.id)).stdout).toContain(`Then: claudor apply ${first.id}`);

  const third = await repo.json("resume", first.id, "three", "--wait", "--apply");
  expect(third.files.map(({ path }) => path)).toEqual(["one", "three"]);
  await supervisorGone(repo, third.id);
  expect((await repo.json("prune", "--all")).pruned).toHaveLength(3);
});

test("discard takes several ids, and does nothing if one is wrong", async () => {
  await using repo = await sandbox({ cursor: writing("one", "two") });
  const ids = [(await repo.job("one")).id, (await repo.job("two")).id];
  expect((await repo.json("discard", ...ids, "nothing")).error.code).toBe("unknown_job");
  expect((await repo.json("status", ids[0])).discarded).toBe(false);
  expect(await repo.json("discard", ...ids)).toMatchObject(ids.map((id) => ({ id, discarded: true })));
});

test("the way back from a discard works from a subfolder", async () => {
  await using repo = await sandbox({ files: FILES });
  const { id } = await repo.jobRunning("echo job > README.md; echo job > sub/x");
  await repo.run("discard", id);
  await repo.sh((await repo.json("apply", id, { cwd: "sub" })).error.fix, { cwd: "sub" });
  expect(repo.listing()).toMatchObject({ "README.md": "job\n", "sub/x": "job\n" });
});

const PATCH_PACKAGE = "echo patched >> node_modules/x/i.js; echo new > node_modules/x/new.js";
const INSTALL =
  "mkdir node_modules/y; echo 1 | tee node_modules/y/i.js node_modules/x/i.js node_modules/.package-lock.json";

test.each([
  ["after a plain cd", "true", PATCH_PACKAGE, ["x/i.js", "x/new.js"]],
  ["after a plain cd, to what the job installed", INSTALL, "echo patched >> node_modules/y/i.js", ["y/i.js"]],
  ["by the agent", PATCH_PACKAGE, "true", ["x/i.js", "x/new.js"]],
  ["by a package manager alone, which is no work", INSTALL, "true", undefined],
])("what is saved of an edit to a package %s", async (_, byAgent, byUser, names) => {
  await using repo = await sandbox({ files: { ".gitignore": "node_modules\n" } });
  repo.write("node_modules/x/i.js", "1\n");
  const { id, workspace } = await repo.jobRunning(`echo a > a.txt; ${byAgent}`);
  await repo.sh(byUser, { cwd: workspace });
  const [files] = (await repo.json("apply", id)).saved ?? [];
  expect(files?.names.sort()).toEqual(names?.map((name) => `node_modules/${name}`));
  if (names) expect(repo.read(`${files.path}/node_modules/${names[0]}`)).toBe("1\npatched\n");
});

test("a follow-up starts from the change, and what a command wrote since is saved instead", async () => {
  await using repo = await sandbox({ files: { "a.txt": "a\n", "b.txt": "b\n" } });
  const first = await repo.jobRunning("echo job >> a.txt");
  await repo.run("run", first.id, "--", "sh", "-c", "git checkout a.txt; echo mine >> b.txt; echo x > dump");
  repo.cursor.script([{ steps: [{ write: "more.txt", content: "more\n" }] }]);
  const { files, saved } = await repo.json("resume", first.id, "go on", "--wait", "--apply");
  expect(files.map(({ path }) => path)).toEqual(["a.txt", "more.txt"]);
  await repo.run("prune", "--all");
  await repo.git("apply", saved[0].path);
  expect([repo.read("b.txt"), repo.read("dump")]).toEqual(["b\nmine\n", "x\n"]);
});

test("a shell that stays in a copy is told that its write after apply failed", async () => {
  await using repo = await sandbox({ files: FILES });
  const { id, workspace } = await repo.jobRunning("echo job > README.md");
  const write = `top=$PWD; (cd ${workspace}; (cd "$top"; claudor apply ${id}); echo late > note || echo refused) 2>&1`;
  expect(await repo.sh(write)).toEndWith("refused");
});

const EDITED = ["dist/x.js", "dist/new.js", "node_modules/x/i.js", ".env", "notes/plan.md"];

test.each([
  ["entered with cd", false, []],
  ["opened", true, []],
  ["entered with cd, and rebased", false, ["--rebase"]],
])("a follow-up saves the ignored files edited in a copy that was %s", async (_, opens, flags) => {
  await using repo = await sandbox({ files: { ".gitignore": "node_modules\ndist\nnotes\n.env\n" } });
  for (const path of ["dist/x.js", "node_modules/x/i.js"]) repo.write(path, "1\n");
  const { id, workspace } = await repo.jobRunning("echo a > a.txt");
  if (opens) await repo.run("open", id, { env: { VISUAL: "true" } });
  await repo.sh(`mkdir notes; echo mine | tee ${EDITED.join(" ")}`, { cwd: workspace });
  repo.cursor.script([{ steps: [{ shell: "cp notes/plan.md seen; rm -rf dist node_modules notes .env" }] }]);
  const followUp = await repo.json("resume", id, "go on", "--wait", "--apply", ...flags);
  await repo.run("prune", "--all");
  const { path } = followUp.saved.find(({ what }) => what === "files");
  expect(EDITED.map((name) => repo.read(`${path}/${name}`))).toEqual(EDITED.map(() => "mine\n"));
  expect(repo.read("seen")).toBe("mine\n");
});

test("a follow-up saves nothing of what the agent before it built or patched", async () => {
  await using repo = await sandbox({ files: { ".gitignore": "node_modules\ndist\n" } });
  for (const path of ["dist/x.js", "node_modules/x/i.js"]) repo.write(path, "1\n");
  const { id } = await repo.jobRunning(`echo a | tee a.txt dist/x.js; ${PATCH_PACKAGE}`);
  repo.cursor.script([{ steps: [{ write: "more.txt", content: "more\n" }] }]);
  expect((await repo.json("resume", id, "go on", "--wait")).saved ?? []).toEqual([]);
});

test.each(["node_modules/pkg", "dist"])(
  "a search and replace over many files in %s outlasts a prune",
  async (folder) => {
    await using repo = await sandbox({ files: { ".gitignore": "node_modules\ndist\n" } });
    for (let n = 0; n < 150; n++) repo.write(`${folder}/${n}.js`, "old\n");
    const job = await repo.jobRunning("echo a > a.txt");
    await repo.json("open", job.id);
    await repo.sh(`perl -pi -e s/old/precious/ ${folder}/*.js`, { cwd: job.workspace });
    await repo.json("apply", job.id);
    await repo.run("prune", "--all");
    expect(Number(await repo.sh(`grep -rl precious "${repo.state}/saved" | wc -l`))).toBe(150);
  },
);
