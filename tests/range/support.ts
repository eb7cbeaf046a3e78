import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { type Sandbox, sandbox } from "../support/sandbox.ts";
import type { StandInTurn } from "../support/stand-in.ts";
import { APPROVED } from "../support/verdicts.ts";

if (!Bun.which("gh")) console.warn("Skipping: pull requests need gh (scripts/install-test-tools.sh)");
export const noGh = !Bun.which("gh");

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
  const [bare, clone, socket] = ["widgets.git", "clone", "api"].map((name) => join(repo.top, name));
  // In place of git's helper for HTTPS. It asks for a login as that one does, and connects to the disk.
  const transport = join(repo.binDir, "git-remote-disk");
  repo.write(
    transport,
    `#!/bin/sh
    login=$(echo url=https://github.com/acme/widgets.git | git credential fill)
    echo "$login" | git credential approve
    echo "$login" | grep -qx password=made-up-token || exit 1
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
  const opened = [];
  const server = Bun.serve({
    unix: socket,
    async fetch(request) {
      if (request.headers.get("authorization") !== "token made-up-token")
        return new Response("", { status: 401 });
      const { query, variables } = await request.json();
      if (query.includes("createPullRequest")) {
        opened.push(variables.input);
        const pullRequest = { id: "P8", url: "https://github.com/acme/widgets/pull/8" };
        return Response.json({ data: { createPullRequest: { pullRequest } } });
      }
      if (query.includes("pullRequests("))
        return Response.json({ data: { repository: { pullRequests: { nodes: [] } } } });
      if (query.includes("pullRequest("))
        return Response.json(
          variables.pr_number === 7
            ? { data: { repository: { pullRequest: pull } } }
            : { errors: [{ type: "NOT_FOUND", message: "Could not resolve to a PullRequest." }] },
        );
      const repository = {
        id: "R1",
        name: "widgets",
        owner: { login: "acme" },
        viewerPermission: "WRITE",
        defaultBranchRef: { name: "main" },
      };
      return Response.json({ data: { repository, repo_000: repository, viewer: { login: "acme" } } });
    },
  });
  repo.write(join(repo.home, ".config/gh/config.yml"), `http_unix_socket: ${socket}\n`);
  symlinkSync(Bun.which("gh"), join(repo.binDir, "gh"));
  return {
    bare,
    clone,
    pull,
    opened,
    inClone: { cwd: clone, env: { GH_TOKEN: "made-up-token" } },
    [Symbol.dispose]: () => void server.stop(true),
  };
}
