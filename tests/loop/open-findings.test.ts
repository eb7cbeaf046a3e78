import { expect, test } from "bun:test";
import { APPROVED, revise } from "../support/verdicts.ts";
import { codeCheck, GROK, hosted, lastPrompt, VIA_CURSOR, writes } from "./support.ts";

const [yes, no] = [{ answer: APPROVED, repeat: true }, { answer: revise({ path: "new" }) }];
const FINDING = "It loses data.";
const COMMIT = "git switch -qc feat; git add .; git commit -qm new";

test.each([
  ["", "git switch -qc feat"],
  ["", "git switch -qc feat; mv new moved"],
  [COMMIT, "git branch -m renamed; git commit -q --amend -m again; claudor loop end; claudor prune --all"],
  [
    COMMIT,
    "git switch -q main; git commit -q --allow-empty -m on; git switch -qc next feat; git rebase -q main",
  ],
])("a finding follows an edit of its file until it is rechecked: %s | %s", async (before, move) => {
  await using repo = await hosted([no, yes]);
  await repo.sh(`seq 20 > new; ${before}`);
  await repo.run("inspect");
  await repo.sh(move);
  const edit = `echo more >> ${repo.has("new") ? "new" : "moved"}; claudor inspect`;
  await repo.sh(edit);
  expect(repo.cursor.calls()).toHaveLength(2);
  expect(lastPrompt(repo)).toContain(FINDING);
  await repo.sh(edit);
  expect(lastPrompt(repo)).not.toContain(FINDING);
});

test("the chosen model comes along to a new branch, and undoing the fix opens the finding again", async () => {
  await using repo = await hosted([no, yes]);
  repo.write("new", "faulty\n");
  await repo.run("inspect", "--model", "grok-4.7-high");
  await repo.sh("git switch -qc feat; echo mended > new");
  expect((await repo.json("inspect")).model).toBe("grok-4.7-high");
  await repo.sh("echo faulty > new; echo 1 > other; claudor inspect");
  expect(lastPrompt(repo)).toContain(FINDING);
});

test("a job's inspector gets the findings on the files that it changes, and no others", async () => {
  await using repo = await hosted([no, writes("other"), { answer: APPROVED }, writes("new", "mended"), yes]);
  repo.write("new", "faulty");
  await repo.run("inspect");
  await repo.job("something else", "--reviewer", GROK);
  expect(lastPrompt(repo)).toContain("+other");
  expect(lastPrompt(repo)).not.toContain(FINDING);
  await repo.job("mend it", "--reviewer", GROK);
  expect(lastPrompt(repo)).toContain(FINDING);
});

test("a job's finding reaches the checkout only with its change", async () => {
  await using repo = await hosted([writes("new"), no, yes]);
  const { id } = await repo.job("do it", "--reviewer", GROK);
  await repo.sh("echo mine > new; claudor inspect; rm new");
  expect(lastPrompt(repo)).not.toContain(FINDING);
  await repo.run("apply", id);
  await repo.sh(`echo more >> new; claudor inspect --with ${GROK}`);
  expect(lastPrompt(repo)).toContain(FINDING);
});

test("a pairing gets an inspection's findings, and so can settle them", async () => {
  await using repo = await hosted([no, yes]);
  repo.write("new", "faulty");
  await repo.run("inspect");
  await repo.run("pair", "start", "review", ...VIA_CURSOR);
  expect(lastPrompt(repo)).toContain(FINDING);
  expect(await codeCheck(repo)).toBe("approved");
});

test("an approval does not overrule a REVISE that came while its reviewer was at work", async () => {
  await using repo = await hosted([]);
  await repo.sh(`echo 1 > new; ${COMMIT}`);
  const gate = repo.gate();
  repo.cursor.script([{ steps: gate.steps, answer: APPROVED }, no]);
  const slow = repo.json("inspect", "--range", "main..feat");
  await gate.reached();
  await repo.run("inspect", "--range", "main..feat");
  gate.open();
  expect((await slow).review.verdict).toBe("APPROVED");
  expect(await codeCheck(repo)).toBe("not_approved");
});
