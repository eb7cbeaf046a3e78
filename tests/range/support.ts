import { join } from "node:path";
import { GH_TOKEN, standInGitHub } from "../support/github.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";
import type { StandInTurn } from "../support/stand-in.ts";
import { APPROVED } from "../support/verdicts.ts";

/** On `main`, which has moved on since `feature` left it. */
export async function branched(cursor: StandInTurn[] = [{ answer: APPROVED, repeat: true }]) {
  const repo = await sandbox({ cursor });
  await repo.sh(`
    git switch -qc feature; echo 'from the branch' > feature.txt; git add -A; git commit -qm 'Add a feature'
    git switch -q main; echo 'from the trunk' > trunk.txt; git add -A; git commit -qm 'Move on'`);
  return repo;
}

/** All that an inspection of commits must leave as it is. */
export async function userState(repo: Sandbox, cwd = ".") {
  const git = `git for-each-ref; git rev-parse HEAD; git status --porcelain --ignored
    cat .git/FETCH_HEAD .git/config 2>/dev/null || true`;
  return await repo.sh(git, { cwd });
}

/**
 * Publishes a `branched` repository as acme/widgets, with `feature` as pull request 7 and no branch, as a fork's is.
 * The real gh talks to a stand-in for the API, and `clone` is a shallow clone of `main`.
 */
export async function onGitHub(repo: Sandbox, more = {}) {
  const [bare, clone] = ["widgets.git", "clone"].map((name) => join(repo.top, name));
  // In place of git's helper for HTTPS. It asks for a login as that one does, and connects to the disk.
  const transport = join(repo.binDir, "git-remote-disk");
  repo.write(
    transport,
    `#!/bin/sh
    login=$(echo url=https://github.com/acme/widgets.git | git credential fill)
    echo "$login" | git credential approve
    echo "$login" | grep -qx password=${GH_TOKEN} || exit 1
    read -r _; printf 'connect\\n\\n'; read -r _ service; echo
    unset GIT_DIR; exec git -c uploadpack.allowReachableSHA1InWant "\${service#git-}" ${bare}`,
  );
  await repo.sh(`
    chmod +x ${transport}; git init -q --bare ${bare}; git push -q ${bare} main feature:refs/pull/7/head
    git clone -q --depth 1 file://${bare} ${clone}; cd ${clone}
    git remote set-url origin https://github.com/acme/widgets; git config remote.origin.vcs disk
    git config url.disk::.insteadOf https://github.com/acme/widgets.git`);
  const pull = {
    number: 7,
    url: "https://github.com/acme/widgets/pull/7",
    title: "Teach it a feature",
    body: "Because users asked.",
    baseRefName: "main",
    headRefOid: await repo.git("rev-parse", "feature"),
    mergeCommit: null,
    isCrossRepository: true,
    ...more,
  };
  const api = standInGitHub(repo, "https://github.com/acme/widgets", pull);
  return { ...api, bare, clone, pull, inClone: { cwd: clone, env: { GH_TOKEN } } };
}
