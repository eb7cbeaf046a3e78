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
