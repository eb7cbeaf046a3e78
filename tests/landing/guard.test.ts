import { expect, test } from "bun:test";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { sandbox } from "../support/sandbox.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { numbered } from "./support.ts";

const files = { list: numbered(), "pic.bin": "\0one" };
const MINE = "sed -i 's/^line 9$/my draft with a tpyo/' list";
const INSERT = "sed -i 's/^line 9$/&\\nmy own note/' list";
const EDIT = "sed -i 's/^line 1$/job/' list";
/** As a tool that writes a whole file would, with no git command that gives it away. */
const REWRITE = "git show HEAD:list > list";

test.each([
  ["reverts a file and edits another line", MINE, `git checkout -- list; ${EDIT}`],
  ["writes the committed text, with an edit", MINE, `${REWRITE}; ${EDIT}`],
  ["edits the committed text of the same line", MINE, `${REWRITE}; sed -i 's/^line 9$/& job/' list`],
  ["drops inserted lines and edits their neighbour", INSERT, `${REWRITE}; sed -i 's/^line 9$/job/' list`],
  ["reverts, then writes in the same place", "echo mine >> list", "git restore list; echo job >> list"],
  ["stashes, then writes in the same place", "echo mine >> list", "git stash -q; echo job >> list"],
  ["drops one hunk of two", `${MINE}; sed -i 's/^line 4$/mine/' list`, "sed -i 's/^mine$/line 4/' list"],
  ["brings back deleted lines", "sed -i '/^line 9$/d' list", `${REWRITE}; ${EDIT}`],
  ["reverts a file and renames it", MINE, `${REWRITE}; mv list other`],
  ["deletes an edited file", MINE, "rm list"],
  ["cleans away a new file", "echo mine > draft", "git clean -fq"],
  ["puts back a binary file", "printf '\\0two' > pic.bin", "git show HEAD:pic.bin > pic.bin"],
  ["writes other text in the place of a draft", INSERT, "sed -i 's/^my own note$/first\\nsecond/' list"],
  ["writes a tracked file anew", MINE, "seq 100 130 > list"],
  ["writes a new file anew", "echo 'Call the bank on Monday' > draft", "echo 'Usage: run the tool' > draft"],
  [
    "writes anew, with only keywords in common",
    "echo 'export const retries = config.attempts ?? 3;' > a.js",
    "echo 'export function parse(text) { return text; }' > a.js",
  ],
  ["puts back a mode", "chmod +x list", `chmod -x list; ${EDIT}`],
])("--apply is held when a job %s", async (_, byUser, byJob) => {
  await using repo = await sandbox({ files });
  await repo.sh(byUser);
  const before = repo.listing();
  const job = await repo.jobRunning(byJob, "--apply");
  expect(repo.listing()).toEqual(before);
  expect(job.warnings.join()).toContain("takes away your uncommitted work");
});

test.each([
  ["edits another line", MINE, EDIT],
  ["fixes the user's draft", MINE, "sed -i s/tpyo/typo/ list"],
  [
    "fixes the draft after a stash and pop",
    MINE,
    "git stash -q; git stash pop -q; sed -i 's/^my.*/a clean draft/' list",
  ],
  ["fills in a placeholder", "echo '// TODO: retry' >> list", "sed -i 's/.*TODO.*/first\\nsecond/' list"],
  ["fixes a draft of one word", "echo recieve >> list", "sed -i s/recieve/receive/ list"],
  ["changes a value that the user had set", "sed -i 's/^line 9$/line 90/' list", "sed -i s/90/45/ list"],
  ["fills in a new file", "echo TODO > draft", "echo 'the real thing' > draft"],
  ["moves the draft to another file", INSERT, `${REWRITE}; echo '  my own note' > notes`],
  ["renames a file and fixes the draft", MINE, "sed s/tpyo/typo/ list > other; rm list"],
  ["edits beside a deletion", "sed -i '/^line 9$/d' list", "sed -i 's/^line 8$/job/' list"],
  [
    "reverts only its own edit elsewhere",
    MINE,
    "echo x > pic.bin; git checkout pic.bin; sed -i s/tpyo/typo/ list",
  ],
])("--apply lands a job that %s", async (_, byUser, byJob) => {
  await using repo = await sandbox({ files });
  await repo.sh(byUser);
  const job = await repo.jobRunning(byJob, "--apply");
  expect([job.applied, job.warnings.filter((text) => text.includes("uncommitted"))]).toEqual([true, []]);
});

test.each([
  ["Rewrite `draft.md` in French.", true],
  ['Say something else than "Good morning, all"', true],
  ["Add a greeting to draft.md", false],
])("lines that are written over land only if the task asks for that: %s", async (task, applied) => {
  await using repo = await sandbox({
    files,
    cursor: [{ steps: [{ write: "draft.md", content: "Bonjour" }] }],
  });
  repo.write("draft.md", "Good morning, all\n");
  expect(await repo.job(task, "--apply")).toMatchObject({ applied });
});

test("a job may write over another job's uncommitted lines, but not over the user's among them", async () => {
  await using repo = await sandbox({ files });
  await repo.jobRunning("echo first attempt > new", "--apply");
  expect((await repo.jobRunning("echo something else > new", "--apply")).applied).toBe(true);
  await repo.sh("echo my own note >> new");
  expect((await repo.jobRunning("echo third try > new", "--apply")).applied).toBe(false);
});

test("a resumed job may take back its thread's lines, but not the user's in the same file", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT, "--apply");
  await repo.sh(MINE);
  const resume = (shell) => {
    repo.cursor.script([{ steps: [{ shell }] }]);
    return repo.json("resume", id, "start over", "--wait");
  };
  expect((await resume("sed -i 's/^job$/line 1/' list")).applied).toBe(true);
  expect((await resume("git checkout -- list")).applied).toBe(false);
  expect(repo.read("list")).toBe(numbered({ 9: "my draft with a tpyo" }));
});

for (const agent of ["claude", "codex", "grok"] as const) {
  test.skipIf(skipRealAgent(agent))(
    `the real ${agent}'s git restore tells a revert from a rewritten draft`,
    async () => {
      using model = scriptedModel([{ shell: "git restore list; echo job >> list" }, { say: "Done." }]);
      await using repo = await sandbox({ files });
      Object.assign(repo.env, useRealAgent(agent, { ...repo, model }));
      await repo.sh("echo mine >> list");
      const job = await repo.job("do it", "--agent", agent, "--allow-all", "--apply");
      expect(job).toMatchObject({
        error: null,
        applied: false,
        stopped: expect.stringContaining("uncommitted"),
      });
      expect((await repo.run("diff", job.id)).stdout).toContain("-mine\n+job");
    },
  );
}

test("uncommitted lines inside a submodule are guarded too, and its committed ones are the job's to change", async () => {
  await using repo = await sandbox();
  repo.write("../lib/list", numbered());
  repo.write("../lib/unused", "gone soon\n");
  await repo.sh("git init -q; git add -A; git commit -qm lib", { cwd: "../lib" });
  await repo.sh("git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib");
  await repo.sh(MINE, { cwd: "lib" });

  const reverting = await repo.jobRunning(`cd lib; sed -i 's/^my draft.*/line 9/' list; ${EDIT}`, "--apply");
  expect(reverting.warnings.join()).toContain("takes away your uncommitted work");
  expect(repo.read("lib/list")).toContain("my draft");
  const editing = await repo.jobRunning("cd lib; sed -i '/^line 2$/d' list; rm unused", "--apply");
  expect(editing).toMatchObject({ applied: true, warnings: [] });
});
