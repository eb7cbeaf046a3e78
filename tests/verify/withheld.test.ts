import { expect, test } from "bun:test";
import { isSecretName } from "../../src/text/secrets.ts";
import { bench, verdict, XAI } from "../pair/bench.ts";
import { sandbox } from "../support/sandbox.ts";
import { APPROVED, revise } from "../support/verdicts.ts";

test("a backup of a secret file is named like a secret", () => {
  const backups = `.env~|.env copy|a/.env copy 2|.env copy.local|#.env#|.npmrc.bak|.netrc.~1~|id_rsa.old~|..npmrc.swp
    |.id_rsa.swp|tls.key.orig|credentials (1).json|secrets - Copy.yaml|Copy of .env|.docker/config.json.bak`;
  expect(backups.split(/\s*\|/).filter((name) => !isSecretName(name))).toEqual([]);
  const others = ["a.ts~", "secrets copy.ts", ".env.example", "id_rsa.pub.bak", "copy", "~", "keys 2/a.ts"];
  expect(others.filter(isSecretName)).toEqual([]);
});

test("no link leads out of a reviewer's copy, and those within it still work", async () => {
  await using repo = await sandbox({ files: { ".gitignore": ".env\n" }, env: { CLAUDECODE: "1" } });
  await repo.sh(`echo PW=madeup > .env; echo x > new; mkdir d; ln -s "$PWD/.env" absolute; ln -s ../x up
    ln -s .. d/top; ln -s d/top/../x sly; ln -s ../new d/inner`);
  const sneak = `(find . -name .git -prune -o -type l -print | sort; cat absolute) > ${repo.top}/seen`;
  repo.cursor.script([{ steps: [{ sneak }], answer: APPROVED }]);
  await repo.run("inspect");
  expect(repo.read("../seen")).toMatch(/^\.\/d\/inner\n\.\/d\/top\n\/.*\/\.env$/);
});

test("a file that the settings deny stays out of the diff and the copy", async () => {
  const deny = (rule) => JSON.stringify({ permissions: { deny: [rule] } });
  const files = {
    ".claude/settings.json": deny("Read(./private.txt)"),
    ".cursor/cli.json": deny("Read(hr)"),
    "api/.claude/settings.json": deny("Read(old.txt)"),
    "api/deep/old.txt": "madeup\n",
  };
  await using repo = await sandbox({ files, env: { CLAUDECODE: "1" } });
  await repo.sh("mkdir hr; echo madeup > private.txt; echo madeup > hr/pay; echo ordinary > new");
  repo.cursor.script([{ steps: [{ sneak: `cat new api/*/* > ${repo.top}/seen; true` }], answer: APPROVED }]);
  await repo.run("inspect");
  expect(repo.read("../seen")).toBe("ordinary\n");
  const sent = JSON.stringify(repo.cursor.calls());
  expect(sent).toContain("+ordinary");
  expect(sent).not.toContain("madeup");
});

test("a password from a .env file or in a URL is hidden in the diff and the copy", async () => {
  const files = { "api/.env": "DB_PASSWORD=madeupvalue\n", ".gitignore": "/.env\n" };
  await using repo = await sandbox({ files, env: { CLAUDECODE: "1" } });
  await repo.sh(`git mv api/.env settings.txt; seq 1000 1040 >> settings.txt
    echo TOKEN=madeupother > .env; cp .env copied.txt; echo 'resolved "https://u:madeup123@r.example/a"' > yarn.lock`);
  const sneak = `cat settings.txt copied.txt yarn.lock > ${repo.top}/seen`;
  repo.cursor.script([{ steps: [{ sneak }], answer: APPROVED }]);
  await repo.run("inspect");
  const sent = JSON.stringify(repo.cursor.calls());
  for (const text of [sent, repo.read("../seen")]) {
    for (const start of ["DB_PASSWORD=", "TOKEN=", "https://u:"]) expect(text).toContain(`${start}[redacted`);
    expect(text).not.toContain("madeup");
  }
});

test("the values of .env files at any depth are hidden in all that an inspector is sent", async () => {
  const files = { ".gitignore": ".env*\nlocal/\n", "packages/api/index.js": "\n" };
  await using repo = await sandbox({ files, env: { CLAUDECODE: "1" } });
  const values = "madeupnested madeupignored madeupmodule madeupgrün";
  await repo.sh(`git switch -qc work; mkdir -p local/deploy; git init -q module
    git -C module commit -q --allow-empty -m start; echo .env > module/.git/info/exclude
    echo TOKEN=madeupnested > packages/api/.env; echo TOKEN=madeupignored > local/deploy/.env.prod
    echo TOKEN=madeupmodule > module/.env; echo TOKEN=madeupgrün > .env
    echo 'code ${values}' > new; git add -A; git commit -qm 'message ${values}'`);
  const sneak = `cat new > ${repo.top}/seen`;
  repo.cursor.script([{ answer: revise({ path: "new" }) }, { steps: [{ sneak }], answer: APPROVED }]);
  await repo.run("inspect");
  await repo.run("inspect", `focus ${values}`, "--feedback", "-", { stdin: `answer ${values}` });
  const sent = repo.cursor.calls()[1].prompt + repo.read("../seen");
  for (const start of ["+code", "message", "focus", "answer"]) expect(sent).toContain(`${start} [redacted`);
  expect(sent).not.toContain("madeup");
});

test.each([
  ["ask", ["ask"], true],
  ["ask outside git", ["ask"], false],
  ["a pairing", ["pair", "start", "--yes"], true],
])("the files and the words of %s pass the same filter as a diff", async (_, command, git) => {
  const files = {
    ".claude/settings.json": JSON.stringify({ permissions: { deny: ["Read(./private.txt)"] } }),
    ".gitignore": ".env\n",
    "api/.env": "DB_PASSWORD=madeupvalue\n",
    "private.txt": "madeup\n",
    "db.js": "connect(madeupvalue)\n",
  };
  await using t = await bench({ files, git, replies: [verdict()], env: { CLAUDECODE: "1" } });
  const named = ["--file", "private.txt", "--file", "db.js"];
  const job = await t.json(...command, "is madeupvalue right?", ...XAI, ...named);
  expect(job.left_out).toEqual([{ path: "private.txt", reason: "denied" }]);
  expect(t.prompt()).toContain("connect([redacted");
  expect(JSON.stringify(t.model.requests)).not.toContain("madeup");
});

test("a renamed .env file keeps its secrets in a pairing's later turns", async () => {
  await using t = await bench({ files: { ".env": "TOKEN=madeupvalue\n" }, replies: [verdict(), verdict()] });
  await t.git("mv", ".env", "settings");
  await t.run("pair", "start", "review", ...XAI, "--yes");
  await t.sh("echo PORT=1 >> settings; claudor pair send");
  expect(t.prompt()).toContain("+PORT=1");
  expect(JSON.stringify(t.model.requests)).not.toContain("madeup");
});
