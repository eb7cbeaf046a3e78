import { ClaudorError } from "../../errors.ts";
import { gitAsUser, userSetting } from "../../git/as-user.ts";
import { gh, requireGh } from "../../git/gh.ts";
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { remoteNames } from "../repo-facts.ts";
import { currentBranch } from "./commit.ts";

export interface PushTarget {
  remote: string;
  /** The branch to merge into. Null leaves it to the project's default. */
  base: string | null;
  /** Whose fork `remote` may be, where there are several remotes. */
  owner: string | null;
}

/** Where `git push` would send the checked-out branch. It fails before anything is made. */
export async function findPushTarget(repo: Repo): Promise<PushTarget> {
  requireGh();
  const branch = await currentBranch(repo);
  const ofBranch = async (key: string): Promise<string | null> =>
    branch && userSetting(repo.cwd, `branch.${branch}.${key}`);
  const remotes = await remoteNames(repo);
  const upstream = await ofBranch("remote");
  const remote = [
    await ofBranch("pushRemote"),
    await userSetting(repo.cwd, "remote.pushDefault"),
    upstream,
    "origin",
    remotes.length === 1 ? remotes[0] : null,
  ].find((name) => name && remotes.includes(name));
  if (!remote) {
    throw new ClaudorError("no_remote", "There is no remote to push to. Nothing was changed.", {
      fix: remotes.length > 0 ? `git config remote.pushDefault ${remotes[0]}` : "git remote add origin URL",
    });
  }
  const tracked = upstream && remotes.includes(upstream) ? await ofBranch("merge") : null;
  const isPushed = branch && (await git(repo, ["for-each-ref", `refs/remotes/${remote}/${branch}`]));
  const url = remotes.length > 1 ? await git(repo, ["remote", "get-url", "--", remote]) : "";
  return {
    remote,
    base: tracked?.replace("refs/heads/", "") ?? (isPushed ? branch : null),
    owner: url.match(/^[^/]*:(?:\/\/[^/]+\/)?([\w.-]+)\/[^/]+\/?\n$/)?.[1] ?? null,
  };
}

/** Pushes the branch, never by force, and returns the address of its pull request. */
export async function openPullRequest(
  repo: Repo,
  { remote, base, owner }: PushTarget,
  { branch, existing, title, body }: { branch: string; existing?: string; title: string; body: string },
): Promise<string> {
  const ref = `refs/heads/${branch}`;
  try {
    // Until we have pushed it, a branch of that name is someone else's. An empty lease lets only a new one through.
    const isOurs = (await userSetting(repo.cwd, `branch.${branch}.merge`)) === ref;
    const flags = ["--set-upstream", "--no-follow-tags", ...(isOurs ? [] : [`--force-with-lease=${ref}:`])];
    await gitAsUser(repo.cwd, ["push", ...flags, "--", remote, `${ref}:${ref}`]);
    if (existing) return existing;
    const head = `--head=${owner ? `${owner}:` : ""}${branch}`;
    const args = [
      "pr",
      "create",
      head,
      ...(base ? [`--base=${base}`] : []),
      `--title=${title}`,
      "--body-file=-",
    ];
    return (await gh(repo.cwd, args, { input: body })).trim().split("\n").at(-1) ?? "";
  } catch (error) {
    if (!(error instanceof ClaudorError)) throw error;
    throw new ClaudorError(
      error.code,
      `The change is on the branch ${branch}, but has no pull request yet. ${error.message}`,
      { fix: error.fix },
    );
  }
}

/** How many of the branch's commits are on no other branch of a remote. */
export async function countUnpushed(repo: Repo, branch: string): Promise<number> {
  const elsewhere = ["--not", `--exclude=*/${branch}`, "--remotes"];
  return Number(await git(repo, ["rev-list", "--count", `refs/heads/${branch}`, ...elsewhere]));
}
