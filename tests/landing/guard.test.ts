import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";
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

const CODE = "def same(text):\n    return text\n";
const define = (name, body) => `\ndef ${name}(text):\n    text = same(text)\n    return ${body}\n`;
const [HEX, SHOUT] = [define("hex_encode", "text.hex()"), define("shout", "text.upper()")];
const IDEAS = ["apples", "figs", "dates", "hops", "plums"].map((idea) => `# buy ${idea}\n`);
const NOISY = HEX.replace("    return", "    print(1)\n    print(2)\n    print(3)\n    return");

/** The user has appended `mine` to a committed file, and the job leaves `result` in its place. */
async function overDraft(task: string, mine: string, result: string) {
  const steps = [{ write: "code.py", content: CODE + result }];
  const repo = await sandbox({ files: { "code.py": CODE }, cursor: [{ steps }] });
  repo.write("code.py", CODE + mine);
  return Object.assign(repo, { ended: await repo.job(task, "--apply") });
}

test.each([
  ["drops one function of two", "Add a test", HEX + SHOUT, HEX, false],
  ["drops most of a list", "Note the release", IDEAS.join(""), `${IDEAS[0]}# buy time\n`, false],
  ["puts a like function in a function's place", "Add b32_text", HEX, define("b32_text", "b32(text)"), false],
  ["puts its twin in its place", "Add hex_decode, like hex_encode", HEX, define("hex_decode", "text"), false],
  ["drops what it was told to keep", "Do not remove shout", HEX + SHOUT, HEX, false],
  ["drops more than it was told to", "Remove the banner", HEX + SHOUT, HEX, false],
  [
    "puts a like import in its place",
    "Export rotate_key",
    "from .mask import mask_token as mask_token\nmask_token()\n",
    "from .rotate import rotate_key as rotate_key\nrotate_key()\n",
    false,
  ],
  [
    "puts a like item in its place",
    "Note the uploader",
    "# Fix the crash in the date parser\n",
    "# Fix the retry limit in the uploader\n",
    false,
  ],
  [
    "puts a like check in the place of two",
    "Test zero",
    "assert same(255)\nassert same(65536)\n",
    "assert same(0)\n",
    false,
  ],
  [
    "guts another function than the named one",
    "Finish shout",
    NOISY + SHOUT,
    `\ndef hex_encode(text):\n    pass\n${SHOUT}`,
    false,
  ],
  ["drops an import that is used", "Fix the lint errors", "import text\n", "", false],
  ["drops an unused import", "Fix the lint errors", "import os\n", "", true],
  [
    "finishes the named function",
    "Finish hex_encode",
    NOISY,
    "\ndef hex_encode(text):\n    return encoded\n",
    true,
  ],
  ["sets another value", "Use staging", "host = 'alpha.local'\n", "host = 'beta.test'\n", true],
  ["renames as asked", "Rename hex_encode to dump", HEX, define("dump", "text.hex()"), true],
  ["removes a function as asked", "Remove shout", HEX + SHOUT, HEX, true],
  ["removes lines as asked", "Drop the debug output", NOISY, HEX, true],
  ["tidies two lines", "Fix the bug", NOISY, HEX.replace("    return", "    print(3)\n    return"), true],
  ["mends a name's spelling", "Fix the bug", HEX.replace("encode", "encdoe"), HEX, true],
  ["joins lines", "Format", "f(\n  a,\n  b,\n  c,\n  d,\n)\n", "f(a, b, c, d)\n", true],
])("within a draft, a job that %s", async (_, task, mine, result, applied) => {
  await using repo = await overDraft(task, mine, result);
  expect([repo.ended.applied, repo.read("code.py")]).toEqual([applied, CODE + (applied ? result : mine)]);
});

test("pruning saves the lines that an applied job took out, or edited, and nothing for one that left them or was discarded", async () => {
  await using repo = await overDraft("Fix the bug", NOISY, NOISY.replace("    print(2)\n", ""));
  const editing = await repo.jobRunning("sed -i 's/hex()/hex().lower()/' code.py", "--apply");
  await repo.jobRunning("echo '# end' >> code.py", "--apply");
  await repo.jobRunning("git checkout code.py").then(({ id }) => repo.run("discard", id));
  expect((await repo.json("prune", "--all")).pruned).toHaveLength(4);
  expect(readdirSync(`${repo.state}/saved`).sort()).toEqual([repo.ended.id, editing.id].sort());
  await repo.sh("sed -i '/# end/d' code.py");
  for (const { id } of [editing, repo.ended])
    await repo.sh(`git apply ${repo.state}/saved/${id}/replaced.patch`);
  expect(repo.read("code.py")).toBe(CODE + NOISY);
});

/** A job with edits by hand in its opened copy, and a way to follow it up. */
async function editedByHand(repo: Sandbox) {
  const { id, workspace } = await repo.jobRunning(EDIT);
  await repo.json("open", id);
  await repo.sh(`cd '${workspace}'; ${INSERT}; echo 'by hand' > mine.py`);
  const resume = (shell) => {
    repo.cursor.script([{ steps: [{ shell }] }]);
    return repo.json("resume", id, "try again", "--wait", "--apply");
  };
  return { id, resume };
}

test.each(["pending", "applied"])(
  "a follow-up may not take away the hand edits of a change that is %s",
  async (state) => {
    await using repo = await sandbox({ files });
    const { id, resume } = await editedByHand(repo);
    if (state === "applied") await repo.run("apply", id);
    const job = await resume("git reset -q --hard; git clean -fdq; echo again > other");
    expect(job).toMatchObject({ applied: false, stopped: expect.stringContaining("uncommitted work") });
    expect(job.warnings.join()).toContain("uncommitted work in list, mine.py.");
  },
);

test("a follow-up that keeps the hand edits lands, also if it takes back the agent's own", async () => {
  await using repo = await sandbox({ files });
  const { resume } = await editedByHand(repo);
  expect((await resume("sed -i 's/^job$/line 1/' list")).applied).toBe(true);
  expect(repo.read("list")).toBe(numbered({ 9: "line 9\nmy own note" }));
});

test("hand edits that joined a change outlast its discard and its pruning", async () => {
  await using repo = await sandbox({ files });
  const { id } = await editedByHand(repo);
  expect((await repo.run("discard", id)).stdout).toContain(`saved/${id}/joined.patch`);
  expect((await repo.json("prune", "--all")).pruned).toEqual([id]);
  await repo.sh(`for name in original joined; do git apply ${repo.state}/saved/${id}/$name.patch; done`);
  expect([repo.read("list"), repo.read("mine.py")]).toEqual([
    numbered({ 1: "job", 9: "line 9\nmy own note" }),
    "by hand\n",
  ]);
});

test("hand edits that had joined a change outlast a reset in its copy", async () => {
  await using repo = await sandbox({ files });
  const { id } = await editedByHand(repo);
  await repo.run("run", id, "--", "sh", "-c", "git reset -q --hard; git clean -fq; echo later > other");
  expect(await repo.sh(`cat ${repo.state}/saved/${id}/joined-*.patch`)).toMatch(/my own note[\s\S]*by hand/);
});

test("a race's --apply is held when its winner reverts uncommitted work, and the result shows why", async () => {
  await using repo = await sandbox({
    files,
    cursor: [{ steps: [{ shell: `${REWRITE}; ${EDIT}` }], repeat: true }],
  });
  await repo.sh(MINE);
  const entrants = ["--with", "cursor:composer-2.5", "--with", "cursor:grok-4.7-high"];
  const { stdout } = await repo.run(
    "race",
    "do it",
    ...entrants,
    "--proof",
    "grep job list",
    "--apply",
    "--wait",
  );
  expect(stdout).toContain("takes away your uncommitted work in list");
  expect(repo.read("list")).toBe(numbered({ 9: "my draft with a tpyo" }));
});

test("a job that reverts another job's lines is held, and the warning says whose they are", async () => {
  await using repo = await sandbox({ files });
  await repo.jobRunning(EDIT, "--apply");
  const job = await repo.jobRunning(REWRITE, "--apply");
  expect([job.applied, job.warnings.join()]).toEqual([
    false,
    expect.stringContaining("an applied job put there"),
  ]);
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
