import { expect, test } from "bun:test";
import { isSecretName } from "../../src/text/secrets.ts";
import { sandbox } from "../support/sandbox.ts";
import { APPROVED } from "../support/verdicts.ts";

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

test("a file that the settings deny stays out of the diff", async () => {
  const deny = (rule) => JSON.stringify({ permissions: { deny: [rule] } });
  const files = {
    ".claude/settings.json": deny("Read(./private.txt)"),
    ".cursor/cli.json": deny("Read(hr)"),
  };
  await using repo = await sandbox({ files, env: { CLAUDECODE: "1" } });
  await repo.sh("mkdir hr; echo madeup > private.txt; echo madeup > hr/pay; echo ordinary > new");
  repo.cursor.script([{ answer: APPROVED }]);
  await repo.run("inspect");
  const sent = JSON.stringify(repo.cursor.calls());
  expect(sent).toContain("+ordinary");
  expect(sent).not.toContain("madeup");
});

test("a password from a .env file or in a URL is hidden in the diff and the copy", async () => {
  const files = { "api/.env": "DB_PASSWORD=madeupvalue\n", ".gitignore": "/.env\n" };
  await using repo = await sandbox({ files, env: { CLAUDECODE: "1" } });
  await repo.sh(`git mv api/.env settings.txt; seq 1000 1040 >> settings.txt
    echo TOKEN=madeupother > .env; cp .env env.bak; echo 'resolved "https://u:madeup123@r.example/a"' > yarn.lock`);
  const sneak = `cat settings.txt env.bak yarn.lock > ${repo.top}/seen`;
  repo.cursor.script([{ steps: [{ sneak }], answer: APPROVED }]);
  await repo.run("inspect");
  const sent = JSON.stringify(repo.cursor.calls());
  for (const text of [sent, repo.read("../seen")]) {
    for (const start of ["DB_PASSWORD=", "TOKEN=", "https://u:"]) expect(text).toContain(`${start}[redacted`);
    expect(text).not.toContain("madeup");
  }
});
