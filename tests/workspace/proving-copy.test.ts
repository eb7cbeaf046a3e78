import { afterEach, expect, test } from "bun:test";
import { statSync } from "node:fs";
import { openRepo } from "../../src/git/repo.ts";
import { provingCopy } from "../../src/workspace/proving-copy.ts";
import { snapshotCheckout } from "../../src/workspace/snapshot.ts";
import { eventually, sandbox } from "../support/sandbox.ts";

const home = process.env.CLAUDOR_HOME;
afterEach(() => {
  if (home === undefined) delete process.env.CLAUDOR_HOME;
  else process.env.CLAUDOR_HOME = home;
});

async function project() {
  const repo = await sandbox({
    files: { ".gitignore": "node_modules\ndist\n.env\n*.log\n*.db\n", "src/a": "a\n", "src/b": "b\n" },
  });
  process.env.CLAUDOR_HOME = repo.state;
  const ignored = [
    "node_modules/x/i.js",
    "node_modules/y/i.js",
    "node_modules/.cache/c",
    "dist/a.js",
    ".env",
    "a.db",
    "a.log",
  ];
  for (const path of ignored) repo.write(path, "1\n");
  // A file that was written a moment ago is copied again each time.
  await eventually(() => Date.now() - statSync(repo.path("a.log")).ctimeMs > 50);
  const source = await openRepo(repo.root);
  const folder = `${repo.top}/proving`;
  const copy = provingCopy(source, folder);
  const snapshot = () => snapshotCheckout(source);
  const base = await snapshot();
  return {
    ...repo,
    copy,
    folder,
    base,
    snapshot,
    bring: (to = base, signal = new AbortController().signal) =>
      provingCopy(source, folder).bringTo(to, signal),
    inCopy: (script) => repo.sh(script, { cwd: copy.path }),
    stat: (path) => statSync(`${copy.path}/${path}`),
  };
}

const EVERYTHING = `find .. -name .git -prune -o -exec ls -ld {} + | awk '{ print $1, $NF }' | sort
  cat src/* node_modules/*/i.js dist/a.js .env; git tag; git status --porcelain`;

test("nothing that a proof wrote is left, and only that is copied again", async () => {
  await using repo = await project();
  expect(await repo.bring()).toMatchObject({ leftOut: [], proofOnly: [".env", "a.db", "a.log"] });
  const before = await repo.inCopy(EVERYTHING);
  const untouched = () => ["node_modules/y/i.js", ".gitignore"].map((path) => repo.stat(path).ctimeMs);
  const stamps = untouched();
  await repo.inCopy(`for f in src/a node_modules/x/i.js; do touch -r $f ../time; echo z > $f; touch -r ../time $f; done
    git tag left; chmod 444 src/b; rm .env; mkdir -p empty/er locked/in; touch locked/in/f new node_modules/new b.log
    rm -r dist; ln -s "${repo.root}/src" dist; chmod 500 locked/in locked src node_modules/x .`);
  await repo.bring();
  expect(await repo.inCopy(EVERYTHING)).toBe(before);
  expect(untouched()).toEqual(stamps);
  expect(await repo.copy.presentTree()).toBe(repo.base.tree);
  expect(Object.keys(repo.listing(repo.path("src"))).sort()).toEqual(["a", "b"]);
});

test("the user's changes are seen, and change the fingerprint unless they are to caches or logs", async () => {
  await using repo = await project();
  const { fingerprint } = await repo.bring();
  await repo.sh("echo 2 | tee a.log node_modules/.cache/c");
  expect((await repo.bring()).fingerprint).toBe(fingerprint);
  const seen = new Set([fingerprint]);
  for (const change of [
    "f=node_modules/x/i.js; touch -r $f ../time; echo 2 > $f; touch -r ../time $f",
    "rm -r node_modules/y",
    "echo 2 > .env",
    "rm -r dist; echo 2 > dist",
  ]) {
    await repo.sh(change);
    seen.add((await repo.bring()).fingerprint);
    expect(repo.listing(repo.copy.path)).toEqual(repo.listing());
  }
  expect(seen.size).toBe(5);
  expect(repo.has(`${repo.copy.path}/node_modules/y`)).toBe(false);
});

test("a changed file is newer than every build of the checkout's, and an equal one is not", async () => {
  await using repo = await project();
  await repo.sh("echo changed > src/a");
  const changed = await repo.snapshot();
  await repo.sh("echo a > src/a; touch -t 202001010000 src/a");
  await repo.bring(changed);
  await repo.sh("echo rebuilt > dist/a.js");
  await repo.bring(changed);
  expect(repo.stat("src/a").mtimeMs).toBeGreaterThan(repo.stat("dist/a.js").mtimeMs);
  await repo.bring();
  expect(repo.stat("src/a").mtimeMs).toBeCloseTo(statSync(repo.path("src/a")).ctimeMs, 1);
  expect(await repo.inCopy("cat src/a; git diff-files --name-only")).toBe("a");
});

test("the tree wins over an ignored path, and nothing is written through its links", async () => {
  await using repo = await project();
  await repo.bring();
  await repo.sh(
    "mkdir ../outside; mv dist ../dist; ln -s ../outside dist; echo tracked > a.db; git add -f dist a.db",
  );
  const odd = await repo.snapshot();
  await repo.sh(`git reset -q; rm dist; mv ../dist dist; echo 2 | tee a.db dist/b.js`);
  await repo.bring(odd);
  expect(repo.listing(repo.copy.path)).toMatchObject({ dist: "→ ../outside", "a.db": "tracked\n" });
  expect(await repo.copy.presentTree()).toBe(odd.tree);
  await repo.bring();
  expect(repo.listing(repo.copy.path)).toEqual(repo.listing());
});

test("a folder goes with the tree that had it, also after a run has rewritten its files", async () => {
  await using repo = await project();
  repo.write("added/deep/file", "1\n");
  const changed = await repo.snapshot();
  await repo.sh("rm -r added");
  await repo.bring(changed);
  await repo.inCopy("echo z > added/deep/file");
  await repo.bring();
  expect(repo.has(`${repo.copy.path}/added`)).toBe(false);
});

test.each([
  "rm work.rules",
  "echo '[[' > environment.table",
  "echo torn > work.index; touch work.index.lock",
  "rm -r work",
])("a copy heals after `%s`", async (damage) => {
  await using repo = await project();
  await repo.bring();
  await repo.inCopy("echo z | tee src/a dist/a.js new");
  await repo.sh(damage, { cwd: repo.folder });
  await repo.bring();
  expect(repo.listing(repo.copy.path)).toEqual(repo.listing());
});

test("a copy heals after being stopped at any point", async () => {
  await using repo = await project();
  await repo.sh("echo changed > src/a; touch src/new");
  const changed = await repo.snapshot();
  await repo.sh("echo a > src/a; rm src/new");
  for (let stopped = true, allowed = 0; stopped; allowed += 3) {
    await repo.sh(`echo ${allowed} | tee node_modules/*/i.js`);
    let left = allowed;
    const signal = {
      throwIfAborted() {
        if (left-- <= 0) throw new Error("stopped");
      },
    };
    stopped = (await repo.bring(changed, signal).catch(({ message }) => message)) === "stopped";
    await repo.bring();
    expect(repo.listing(repo.copy.path)).toEqual(repo.listing());
  }
});

test("rebuiltFiles names build output and caches, never data or dependencies", async () => {
  await using repo = await project();
  await repo.bring();
  await repo.inCopy("echo 2 | tee dist/a.js node_modules/.cache/c node_modules/x/i.js a.db a.log .env");
  expect(await repo.copy.rebuiltFiles()).toEqual([
    { path: "dist/a.js", kind: "build" },
    { path: "node_modules/.cache/c", kind: "cache" },
  ]);
});
