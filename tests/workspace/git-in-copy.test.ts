import { expect, test } from "bun:test";
import { userState } from "../support/inside.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";

const FILE_URLS = "git config --global protocol.file.allow always";
const UPDATE = "git submodule update --init --recursive";
/** The submodule lib, which has the submodule deep. */
const SUBMODULES = `${FILE_URLS}
  for name in deep lib; do git init -q ../$name; echo $name > ../$name/$name.c; git -C ../$name add .; git -C ../$name commit -qm $name; done
  git -C ../lib submodule -q add ../deep deep; git -C ../lib commit -qm deep; git -C ../lib tag -am v v3
  git submodule -q add ../lib lib; git commit -qm lib; ${UPDATE} -q`;

/** Runs the script as the agent, which must get to its end. */
async function inCopy(repo: Sandbox, script: string, ...args) {
  const log = `${repo.top}/log`;
  const job = await repo.jobRunning(`exec 2>${log}; set -x; ${script}\necho reached the end >&2`, ...args);
  expect(job.error).toBeNull();
  expect(repo.read(log)).toEndWith("\nreached the end\n");
  return job;
}

const paths = (job) => job.files.map(({ path }) => path);

test("a copy has the user's branches, tags, remote refs and upstream, but no stash or pins", async () => {
  await using repo = await sandbox();
  await repo.sh(`git tag -am v v1.2.0; git clone -q --bare . ../origin; git remote add origin ../origin
    git fetch -q; git remote set-head origin main; git pack-refs --all; git switch -qc voilà -t origin/main
    echo w > w; git add w; git commit -qm w; echo s > w; git stash -q`);
  const checks = `git describe | grep ^v1.2.0-1-g && git diff --name-only main | grep w && git diff --name-only origin/main | grep w &&
    test "$(git rev-parse --abbrev-ref @{upstream})" = origin/main && git symbolic-ref refs/remotes/origin/HEAD &&
    test -z "$(git for-each-ref refs/stash refs/claudor)" && git fetch -q origin && git fsck || exit 1`;
  const job = await inCopy(repo, `${checks}; touch new`, "--proof", `${checks}; test -e new`);
  expect(job).toMatchObject({ proof: { passed: true }, warnings: [] });
});

test("git in a copy changes nothing of the user's, pushes nowhere and shows no credentials", async () => {
  await using repo = await sandbox();
  await repo.sh(`git branch other; git tag v1; git clone -q --bare . ../origin; git remote add origin ../origin
    git remote add web https://me:secret@example.invalid/a.git; git remote add token https://secret@example.invalid/b.git
    git remote add ssh ssh://git:secret@example.invalid/c.git; git config remote.web.pushurl https://secret@example.invalid/p
    git config branch.other.remote https://secret@example.invalid/d; git config submodule.x.url https://secret@example.invalid/e
    git config http.extraHeader 'Authorization: secret'; git fetch -q origin; git branch -qu origin/main`);
  const state = async () => [await userState(repo), await repo.git("-C", "../origin", "show-ref")];
  const before = await state();
  await inCopy(
    repo,
    `git commit -qm x --allow-empty; git branch -D other; git tag -d v1; git gc -q --prune=now
    for to in "" origin "--mirror origin" "${repo.top}/origin main"; do if git push $to; then exit 1; fi; done
    test "$(git remote get-url web)" = https://example.invalid/a.git
    test "$(git remote get-url ssh)" = ssh://git@example.invalid/c.git
    if grep -r secret .git; then exit 1; fi`,
  );
  expect(await state()).toEqual(before);
});

test("work left in a branch or the stash is named even when packed, and the user's branches are not", async () => {
  await using repo = await sandbox();
  await repo.sh(`for name in mine moved; do git switch -qc $name main; git commit -qm $name --allow-empty; done
    git switch -q main`);
  const { warnings } = await inCopy(
    repo,
    `git branch alias mine; git switch -q moved; git commit -qm more --allow-empty
    git switch -qc fix main; touch w; git add w; git commit -qm w; git switch -q main
    git commit -qm own --allow-empty; echo s > README.md; git stash -q; git gc -q`,
  );
  expect(warnings).toEqual([
    expect.stringContaining("only in the workspace's stash, branch fix, branch moved"),
  ]);
  expect(warnings[0]).not.toMatch(/mine|alias|main/);
});

test("the branch that the work is on is not set aside, whatever byte its name ends in", async () => {
  await using repo = await sandbox();
  const job = await inCopy(repo, "git switch -qc voilà; touch w; git add w; git commit -qm w");
  expect(job).toMatchObject({ files: [{ path: "w" }], warnings: [] });
});

test("updating submodules needs no network, and keeps the user's edits and the job's", async () => {
  await using repo = await sandbox();
  await repo.sh(`${SUBMODULES}; rm -rf ../lib ../deep; echo mine >> lib/lib.c; echo mine >> lib/deep/deep.c`);
  const before = await repo.sh("git submodule status --recursive; git -C lib status --short");
  const kept = "grep mine lib/lib.c && grep mine lib/deep/deep.c && grep job lib/deep/deep.c";
  const job = await inCopy(
    repo,
    `echo job >> lib/deep/deep.c; touch lib/new.c; git -C lib describe | grep v3; git -C lib commit -qam work
    ${UPDATE}; ${UPDATE} --force; ${kept}`,
    ...["--setup", UPDATE, "--proof", `${UPDATE} && ${kept}`],
  );
  expect(paths(job)).toEqual(["lib/deep/deep.c", "lib/new.c"]);
  expect(job.proof.passed).toBe(true);
  expect(await repo.sh("git submodule status --recursive; git -C lib status --short")).toBe(before);
  expect((await repo.run("apply", job.id)).code).toBe(0);
  expect(repo.read("lib/deep/deep.c")).toBe("deep\nmine\njob\n");
});

test("a submodule that the user has moved to another commit stays there", async () => {
  await using repo = await sandbox();
  await repo.sh(`${SUBMODULES}; echo newer > lib/lib.c; git -C lib commit -qam newer`);
  expect(paths(await inCopy(repo, `${UPDATE}; grep newer lib/lib.c`))).toEqual([]);
});

test.each(["git submodule -q deinit lib", "git -C lib submodule -q deinit deep"])(
  "setup fetches a submodule that the checkout lacks after `%s`",
  async (deinit) => {
    await using repo = await sandbox();
    await repo.sh(`${SUBMODULES}; ${deinit}`);
    const proof = `${UPDATE} && git status && test -e lib/deep/deep.c -a -e new`;
    const job = await inCopy(repo, "test -e lib/deep/deep.c; touch new", "--setup", UPDATE, "--proof", proof);
    expect(paths(job)).toEqual(["new"]);
    expect(job.proof.passed).toBe(true);
  },
);

test("a link that takes a submodule's place is not followed", async () => {
  await using repo = await sandbox();
  await repo.sh(SUBMODULES);
  const link = repo.read("lib/.git");
  await inCopy(repo, `rm -rf lib; ln -s ${repo.path("lib")} lib`, "--proof", "test -L lib");
  expect(repo.read("lib/.git")).toBe(link);
});

test.skipIf(!Bun.which("git-crypt"))("git-crypt (needs git-crypt) reads and writes in a copy", async () => {
  await using repo = await sandbox({ files: { ".gitattributes": "key filter=git-crypt diff=git-crypt\n" } });
  await repo.sh("git-crypt init; (echo one; seq 20) > key; git add .; git commit -qm key");
  const job = await inCopy(
    repo,
    `echo two >> key; git diff | grep '^+two'; git commit -qam two; git log -p | grep '^+one'
    git cat-file blob HEAD:key | grep -a GITCRYPT; rm -r .git/git-crypt`,
  );
  expect((await repo.run("apply", job.id)).code).toBe(0);
  expect(await repo.git("diff")).toContain("+two");
});

test("a partial clone's history is fetched into the copy, with a login that the copy does not hold", async () => {
  await using repo = await sandbox();
  await repo.sh(`echo old > f; git add f; git commit -qm old; echo new > f; git commit -qam new
    git config uploadpack.allowFilter true; git clone -q --filter=blob:none "file://$PWD" ../partial; cd ../partial
    git remote add web https://me:secret@example.invalid/a.git; git config remote.web.promisor true`);
  const packs = () => repo.sh("ls ../partial/.git/objects/pack");
  const before = await packs();
  await inCopy(
    repo,
    `git log -p | grep '^-old'; git gc -q; if grep -r secret .git; then exit 1; fi
    echo url=https://example.invalid/a.git | git credential fill | grep password=secret`,
    { cwd: "../partial" },
  );
  expect(await packs()).toBe(before);
});
