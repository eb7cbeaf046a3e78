import { expect, test } from "bun:test";
import { chmodSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { userState } from "../support/inside.ts";
import { sandbox } from "../support/sandbox.ts";

type Entry = { lines: number[]; kind: "text" | "script" | "crlf" | "binary" | "link" };
type Tree = Record<string, Entry>;

// Few names, some inside others, so that edits collide and files trade places with folders.
const path = fc.constantFrom("a", "b", "c", "a/x", "b/y", "b/y/z", "d e/é\n", "ignored");
const entry = fc.record({
  lines: fc.array(fc.nat(2), { minLength: 9, maxLength: 9 }),
  kind: fc.constantFrom("text", "text", "text", "script", "crlf", "binary", "link"),
});
const edit = fc.oneof(
  fc.record({ put: path, entry }),
  fc.record({ remove: fc.nat() }),
  fc.record({ rename: fc.nat(), to: path }),
  { weight: 3, arbitrary: fc.record({ change: fc.nat(), line: fc.nat(8), to: fc.nat(99) }) },
);
const edits = fc.array(edit, { minLength: 1, maxLength: 3 });

function edited(start: Tree, steps): Tree {
  const tree = { ...start };
  const put = (name: string, content: Entry) => {
    for (const other of Object.keys(tree))
      if (other.startsWith(`${name}/`) || name.startsWith(`${other}/`)) delete tree[other];
    tree[name] = content;
  };
  for (const step of steps) {
    const names = Object.keys(tree);
    const name = names[(step.remove ?? step.rename ?? step.change) % names.length];
    const old = tree[name];
    if ("put" in step) put(step.put, step.entry);
    if (!old) continue;
    delete tree[name];
    if ("rename" in step) put(step.to, old);
    if ("change" in step) put(name, { ...old, lines: old.lines.with(step.line, step.to) });
  }
  return tree;
}

function writeTree(folder: string, tree: Tree): void {
  for (const name of readdirSync(folder))
    if (name !== ".git") rmSync(join(folder, name), { recursive: true });
  for (const [name, { lines, kind }] of Object.entries(tree)) {
    const file = join(folder, name);
    const ending = { crlf: "\r\n", binary: "\0\n" }[kind] ?? "\n";
    mkdirSync(dirname(file), { recursive: true });
    if (kind === "link") symlinkSync(`../${lines.join("")}`, file);
    else writeFileSync(file, lines.map((value, at) => `line ${at} holds ${value}${ending}`).join(""));
    if (kind === "script") chmodSync(file, 0o755);
  }
}

test("for any base, user edit and job edit, undo reverses apply, and a conflict changes nothing", async () => {
  const outcomes = new Set<string>();
  const base = fc.array(fc.record({ put: path, entry }), { minLength: 2, maxLength: 6 });
  const property = fc.asyncProperty(
    base,
    edits,
    edits,
    fc.boolean(),
    async (files, byUser, byJob, committed) => {
      await using repo = await sandbox({ files: null });
      const start = edited({}, files);
      repo.write(".git/info/exclude", "ignored\n");
      writeTree(repo.root, start);
      if (committed) await repo.commit();
      const { id, open } = await repo.pausedJob();
      writeTree(repo.cursor.calls()[0].cwd, edited(start, byJob));
      writeTree(repo.root, edited(start, byUser));
      open();
      await repo.run("wait", id);

      const before = await userState(repo);
      const { error } = await repo.json("apply", id);
      outcomes.add(error?.code ?? "applied");
      if (error) expect(error.code).toBeOneOf(["conflict", "no_change"]);
      // The user may have made the very same change, and an undo that changes nothing is no success.
      else if (Bun.deepEquals(await userState(repo), before))
        expect((await repo.json("undo", id)).error.code).toBe("nothing_to_undo");
      else expect(await repo.run("undo", id)).toMatchObject({ code: 0 });
      expect(await userState(repo)).toEqual(before);
    },
  );
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 40) });
  expect([...outcomes]).toEqual(expect.arrayContaining(["applied", "conflict"]));
}, 600_000);

const AGENT_HABITS = ["true", "git checkout -q -- list", "git stash -q", "git stash -qu", "git clean -fdq"];
const USER_HABITS = [
  "true",
  "git switch -qc topic-$$",
  "git add -A; git commit -qm work --allow-empty",
  "git add -A; git commit -q --amend --no-edit --allow-empty; git gc -q --prune=now",
  "git rebase -q --autostash --force-rebase --root",
];

test("whatever agents and the user do with git, jobs undone in any order leave the user's work as it was", async () => {
  const job = fc.record({
    agent: fc.constantFrom(...AGENT_HABITS),
    user: fc.constantFrom(...USER_HABITS),
    undoneAt: fc.nat(9),
  });
  const property = fc.asyncProperty(fc.array(job, { minLength: 2, maxLength: 3 }), async (jobs) => {
    const list = Array.from({ length: 20 }, (_, at) => `line ${at}\n`).join("");
    await using repo = await sandbox({ files: { list } });
    await repo.sh("git branch elsewhere; echo mine >> list; echo mine > notes");
    const mine = repo.listing();

    const ids = [];
    for (const [at, { agent }] of jobs.entries()) {
      const edit = `sed 's/^line ${at * 5}$/job ${at}/' list > edited; mv edited list; touch made-${at}`;
      // Only a change that takes nothing away may land unread, and the rest must be held.
      const { id, applied } = await repo.jobRunning(`${agent}; ${edit}`, "--apply");
      expect(applied).toBe(agent === "true");
      if (applied) await repo.sh(`claudor undo ${id}`);
      expect(repo.listing()).toEqual(mine);
      ids.push(id);
    }
    for (const [at, { user }] of jobs.entries()) {
      await repo.sh(`claudor apply ${ids[at]}; ${user}`);
      expect(repo.read("list")).toContain(`job ${at}\n`);
    }
    for (const [at, { agent }] of [...jobs.entries()].sort(([, a], [, b]) => a.undoneAt - b.undoneAt)) {
      if (agent === "true") {
        await repo.sh("git add -A; git commit -qm all --allow-empty; git switch -q elsewhere");
        expect((await repo.run("undo", ids[at])).code).toBe(3);
        await repo.git("switch", "-q", "-");
      }
      await repo.sh(`claudor undo ${ids[at]}`);
    }
    expect(repo.listing()).toEqual(mine);
  });
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 8) });
}, 600_000);
