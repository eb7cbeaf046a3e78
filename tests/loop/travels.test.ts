// What is true of the work holds wherever git takes it: worktrees, clones, cherry-picks and squashes.
import { expect, test } from "bun:test";
import { APPROVED, revise } from "../support/verdicts.ts";
import { codeCheck, GROK, hosted, lastPrompt, VIA_CURSOR, writes } from "./support.ts";

const [yes, no] = [{ answer: APPROVED, repeat: true }, { answer: revise({ path: "new" }) }];
const FINDING = "It loses data.";
const LINES = "one\ntwo\nthree\nfour\n";
const WORKTREE = "git worktree add -q ../wt -b f; cd ../wt";
const COMMIT = "git add -A; git commit -qm work";
const JOB = `claudor delegate write --wait --apply; ${COMMIT}`;
const COMPOSER = ["--with", "cursor:composer-2.5"];
const refusal = async (repo, ...args) => (await repo.json("inspect", ...args)).error?.code;

test.each([
  ["a merge", `(${WORKTREE}; ${JOB}); git switch -qc rel; git merge -q f`],
  [
    "a squash, once the worktree and the job are gone",
    `(${WORKTREE}; ${JOB}); git worktree remove ../wt; claudor prune --all
     git switch -qc rel; git merge -q --squash f; echo five >> new; ${COMMIT}; git branch -qD f`,
  ],
  [
    "a pull from a clone",
    `git clone -q . ../c; (cd ../c; ${JOB}); git switch -qc rel; git pull -q ../c main`,
  ],
])("a job's work keeps its author after %s", async (_, travel) => {
  await using repo = await hosted([writes("new", LINES), yes]);
  await repo.sh(travel);
  expect(await refusal(repo, ...COMPOSER)).toBe("not_independent");
  expect(await refusal(repo, "--range", "main..rel", ...COMPOSER)).toBe("not_independent");
});

test("it keeps its author in a new worktree, where other work on that file has none", async () => {
  await using repo = await hosted([writes("new", LINES), yes]);
  await repo.sh(`git switch -qc job; ${JOB}; git switch -q main; ${WORKTREE}; echo mine > new`);
  const inspect = () => repo.sh("cd ../wt; claudor inspect --with cursor:composer-2.5 2>&1 || true");
  expect(await inspect()).toContain("APPROVED");
  await repo.sh("cd ../wt; rm new; git cherry-pick job");
  expect(await inspect()).toContain("its own vendor");
});

test("it keeps its author after a rebase onto a later edit of its file", async () => {
  await using repo = await hosted([writes("new", `${LINES}five\n`), yes]);
  repo.write("new", LINES);
  await repo.sh(`${COMMIT}; git switch -qc f; ${JOB}; git switch -q main; printf 'zero\\n${LINES}' > new
    GIT_COMMITTER_DATE=2099-01-01T00:00:00Z git commit -qam later; git switch -q f; git rebase -q main`);
  expect(await refusal(repo, ...COMPOSER)).toBe("not_independent");
});

test("a commit that claudor made names its vendor to another machine, also when squashed", async () => {
  await using repo = await hosted([writes("new", LINES), yes]);
  await repo.sh("git switch -qc f");
  await repo.run("apply", (await repo.job("write")).id, "--commit");
  await repo.sh("git switch -qc rel main; git merge -q --squash f");
  const elsewhere = 'CLAUDOR_HOME="$PWD/../other" claudor inspect --with cursor:composer-2.5';
  expect(await repo.sh(`${elsewhere} 2>&1 || true`)).toContain("its own vendor, cursor");
  await repo.sh("git commit -q --no-edit");
  for (const range of ["", "--range main..f", "--range main..rel"])
    expect(await repo.sh(`${elsewhere} ${range} 2>&1 || true`)).toContain("its own vendor, cursor");
});

test("a signature counts for the gate, inspect and pairing, also once its file is moved", async () => {
  await using repo = await hosted([yes]);
  await repo.sh("git switch -qc f; seq 9 > new");
  await repo.run("pair", "start", "review", ...VIA_CURSOR);
  expect(await codeCheck(repo)).toBe("approved");
  const sign = `${COMMIT} -m 'Co-authored-by: Grok 4.7 <cursoragent@cursor.com>'`;
  await repo.sh(sign);
  expect(await codeCheck(repo)).toBe("not_independent");
  await repo.sh(`seq 10 > new; ${sign}`);
  expect((await repo.json("pair", "send", "more")).review.independence).toBe("unverified");
  await repo.sh("mv new moved");
  expect(await refusal(repo, "--with", GROK)).toBe("not_independent");
});

test("whoever merely commits a job's work is not its author", async () => {
  await using repo = await hosted([writes("new", LINES), yes]);
  await repo.sh("git switch -qc f");
  await repo.job("write", "--reviewer", GROK, "--apply");
  await repo.sh(`${COMMIT} -m 'Co-authored-by: Grok 4.7 <cursoragent@cursor.com>'`);
  expect(await codeCheck(repo)).toBe("approved");
});

test("a worktree's findings and approvals follow its work, and no other work on that file", async () => {
  await using repo = await hosted([no, yes]);
  await repo.sh(`${WORKTREE}; seq 20 > new; claudor inspect || true; ${COMMIT}`);
  await repo.sh("git worktree remove ../wt; echo mine > new; claudor inspect; rm new");
  expect(lastPrompt(repo)).not.toContain(FINDING);
  await repo.sh("git switch -qc rel; git merge -q --squash f; echo mended >> new; claudor inspect");
  expect(lastPrompt(repo)).toContain(FINDING);
  await repo.sh(`${COMMIT}; git switch -q main; git worktree add -q ../wt rel`);
  expect(await repo.sh("cd ../wt; claudor check --code")).toContain("approved by another vendor");
});

test("a job's finding follows its patch when that is applied by hand and edited", async () => {
  await using repo = await hosted([writes("new", LINES), no, yes]);
  const { id } = await repo.job("write", "--reviewer", GROK);
  await repo.sh(`claudor diff ${id} | git apply; echo five >> new; claudor inspect --with ${GROK}`);
  expect(lastPrompt(repo)).toContain(FINDING);
});

test("the round cap counts on when the branch is made or renamed, but not for other work", async () => {
  await using repo = await hosted([no, no, yes]);
  const cap = ["--max-inspection-rounds", "2"];
  await repo.sh("seq 20 > new");
  await repo.run("inspect", ...cap);
  await repo.sh(`git switch -qc f; echo 21 >> new; ${COMMIT}`);
  await repo.run("inspect");
  await repo.sh("git branch -m renamed; echo 22 >> new");
  expect(await refusal(repo)).toBe("rounds_used_up");
  await repo.sh(`${COMMIT}; git switch -qc other main; echo 1 > other`);
  expect((await repo.json("inspect")).review.verdict).toBe("APPROVED");
});

test("a follow-up from a shell is for the pairing's host", async () => {
  await using repo = await hosted([yes]);
  await repo.sh(
    `unset CLAUDECODE; echo 1 > new; claudor pair start look --host claude ${VIA_CURSOR.join(" ")}`,
  );
  const sent = await repo.sh("unset CLAUDECODE; echo 2 > new; claudor pair send again --json");
  expect(JSON.parse(sent).review.independence).toBe("independent");
});

test("secrets stay hidden in a linked worktree, and once .env has another name", async () => {
  await using repo = await hosted([yes]);
  await repo.sh(`echo .env > .gitignore; ${COMMIT}; mkdir api; echo DB_PASSWORD=madeup11zzq > api/.env
    ${WORKTREE}; echo "connect('madeup11zzq')" > c.py; claudor inspect`);
  expect(lastPrompt(repo)).toContain("+connect('[redacted");
  await repo.sh("cp api/.env notes; mv api/.env env.bak; echo UNNAMED=private > dotenv; claudor inspect");
  expect(lastPrompt(repo)).toContain("+DB_PASSWORD=[redacted");
  expect(lastPrompt(repo)).not.toMatch(/madeup11zzq|UNNAMED/);
});

test("a range hides the values of its own .env, also those that are commented out", async () => {
  await using repo = await hosted([yes]);
  await repo.sh(`git switch -qc f; printf 'API_TOKEN=madeup11zzq\\n# OLD_TOKEN=madeup22zzq\\n' > .env
    echo "call('madeup11zzq', 'madeup22zzq')" > c.py; ${COMMIT}; git switch -q main; claudor inspect --range main..f`);
  expect(lastPrompt(repo)).toContain("+call('[redacted");
  expect(lastPrompt(repo)).not.toContain("madeup");
});

test("a plan that is rewritten after the inspection is not approved by ending the loop", async () => {
  await using repo = await hosted([yes]);
  await repo.sh(`echo 'echo fine' > run.sh; claudor review --plan run.sh; echo 1 > new; claudor inspect
    echo 'echo other' > run.sh; claudor loop end`);
  expect((await repo.run("check", "--code")).code).toBe(3);
  repo.write("run.sh", "echo fine\n");
  expect((await repo.run("check", "--code")).code).toBe(0);
});

test("a short file keeps its author when it is moved and its line ends change", async () => {
  await using repo = await hosted([writes("c.py", "def f():\n    return 42\n"), yes]);
  await repo.sh("claudor delegate write --wait --apply; sed 's/$/\\r/' c.py > d.py; rm c.py");
  expect(await refusal(repo, ...COMPOSER)).toBe("not_independent");
});

test("any password in a URL is hidden, and so are the values of a UTF-16 .env", async () => {
  await using repo = await hosted([yes]);
  repo.write(".env", Buffer.from("\ufeffAPI_TOKEN=madeup11zzq\r\n", "utf16le"));
  const urls = ["me@a.example:madeup22", "app:ma@deup33", "app:madeup/44", "app:madeup#55"];
  repo.write(
    "c.py",
    `f('madeup11zzq')\n${urls.map((login) => `f('db://${login}@a.example/db')\n`).join("")}`,
  );
  repo.write("d.py", "f('http://localhost:3000/users/@me')\n");
  await repo.run("inspect");
  expect(lastPrompt(repo)).not.toContain("deup");
  expect(lastPrompt(repo)).toContain("localhost:3000/users/@me");
});

test("a secret file that the branch added stays withheld when it is renamed", async () => {
  await using repo = await hosted([yes]);
  await repo.sh(`git switch -qc f; echo 'PRIVATE one' > credentials.json; echo 'PRIVATE two' > a.pem; echo 1 > new
    ${COMMIT}; git mv credentials.json account.json; ${COMMIT}; git mv account.json me.json; mv a.pem a.txt`);
  expect((await repo.json("inspect")).review.scope.left_out.sort()).toEqual(["a.txt", "me.json"]);
  expect(lastPrompt(repo)).not.toContain("PRIVATE");
  await repo.sh(`${COMMIT}; git switch -q main; claudor inspect --range main..f`);
  expect(lastPrompt(repo)).not.toContain("PRIVATE");
});

test("check says when the commits alone are not what was approved", async () => {
  await using repo = await hosted([yes]);
  await repo.sh(`git switch -qc f; echo bug > new; ${COMMIT}; echo fix > new; claudor inspect`);
  expect((await repo.json("check", "--code")).message).toContain("HEAD alone is not approved");
  await repo.commit();
  expect((await repo.json("check", "--code")).message).not.toContain("HEAD alone");
});

test("a secret file stays withheld when one commit renames and edits it", async () => {
  await using repo = await hosted([yes]);
  await repo.sh(`git switch -qc f; seq -f 'PRIVATE %g' 20 > credentials.json; echo 1 > new; ${COMMIT}
    git mv credentials.json account.json; echo more >> account.json; ${COMMIT}`);
  expect((await repo.json("inspect")).review.scope.left_out).toEqual(["account.json"]);
  expect(lastPrompt(repo)).not.toContain("PRIVATE");
});
