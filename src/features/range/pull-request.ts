import { option } from "../../advice.ts";
import { ClaudorError, usageError } from "../../errors.ts";
import { gh, requireGh } from "../../git/gh.ts";
import { git } from "../../git/git.ts";
import type { Setting } from "../../git/overrides.ts";
import type { Repo } from "../../git/repo.ts";
import * as s from "../../schema.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import { remoteNames } from "../repo-facts.ts";
import { commitOf, fetchCommits, type Remote, type Sides, shallowCommits } from "./commits.ts";

const PullRequest = s.object({
  number: s.number,
  url: s.string,
  title: s.string,
  body: s.string,
  baseRefName: s.string,
  headRefOid: s.string,
  mergeCommit: s.nullable(s.object({ oid: s.string })),
});
export type PullRequest = s.Infer<typeof PullRequest>;

/** `12`, `#12`, or the address of a pull request's page. */
export const PULL_REQUEST = /^(#?\d+|https?:\/\/\S+\/pull\/\d+\S*)$/;

export async function viewPullRequest(repo: Repo, named: string): Promise<PullRequest> {
  if (!PULL_REQUEST.test(named))
    throw usageError(`--pr "${named}" is not a pull request's number or URL.`, option("pr", "12"));
  const fields = Object.keys(PullRequest.fields).join();
  const parsed = s.parseJson(PullRequest, await gh(repo.cwd, ["pr", "view", named, "--json", fields]));
  if ("value" in parsed) return parsed.value;
  throw new ClaudorError("gh", `gh's answer about pull request ${named} cannot be read.`, {
    fix: "Update gh, then try again.",
  });
}

/** GitHub serves a fork's commits from the repository that they are offered to, so no fork is contacted. */
export async function fetchPullRequest(repo: Repo, pull: PullRequest): Promise<Sides> {
  const { number, baseRefName, headRefOid: head, mergeCommit } = pull;
  const remote = await remoteOf(repo, pull);
  const tip = mergeCommit?.oid ?? (await tipOf(repo, remote, baseRefName));
  const missing: string[] = [];
  for (const commit of [tip, head]) if (!(await commitOf(repo, commit))) missing.push(commit);
  if (missing.length > 0) await fetchCommits(repo, remote, missing);
  const sides = { head, baseName: baseRefName, name: `#${number}`, remote };
  if (!mergeCommit) return { ...sides, base: tip };
  // Once merged, the branch holds the change, so this is the branch just before.
  if (shallowCommits(repo).has(tip)) await fetchCommits(repo, remote, [tip], "--deepen=1");
  return { ...sides, base: (await commitOf(repo, `${tip}^`)) ?? tip };
}

/** The user's own remote for that repository, which may use SSH. Without one, its address. */
async function remoteOf(repo: Repo, { url }: PullRequest): Promise<Remote> {
  const page = url.replace(/\/pull\/\d+$/, "");
  const helper = `credential.${new URL(page).origin}.helper`;
  // The empty value keeps the user's own helpers from storing gh's token.
  const login: Setting[] = [
    [helper, ""],
    [helper, `!${shellQuote(requireGh())} auth git-credential`],
  ];
  for (const name of await remoteNames(repo)) {
    const address = await git(repo, ["config", `remote.${name}.url`], { accept: [1] });
    if (hostAndPath(address) === hostAndPath(page)) return { address: name, login };
  }
  return { address: `${page}.git`, login };
}

/** The same for the HTTPS and SSH addresses of one repository. */
function hostAndPath(address: string): string {
  return address
    .trim()
    .toLowerCase()
    .replace(/^(\w+:\/\/)?([^/]*@)?([^/:]+)(:\d+\/|[:/])/, "$3/")
    .replace(/(\.git)?\/?$/, "");
}

/** Asked of the remote, since the clone's own idea of the branch may be stale. */
async function tipOf(repo: Repo, { address, login }: Remote, branch: string): Promise<string> {
  const ref = `refs/heads/${branch}`;
  const listing = await git(repo, ["ls-remote", "--", address, ref], { settings: login });
  const [tip] = listing.split("\n").flatMap((line) => (line.endsWith(`\t${ref}`) ? line.split("\t") : []));
  if (tip) return tip;
  throw usageError(`The pull request's base branch, ${branch}, is gone.`, option("range", "main..feature"));
}
