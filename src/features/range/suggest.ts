import { advice, type NextAction, option } from "../../advice.ts";
import { usageError } from "../../errors.ts";
import { git } from "../../git/git.ts";
import { openRepo, type Repo } from "../../git/repo.ts";
import { remoteNames } from "../repo-facts.ts";
import { commitOf, endsOf } from "./commits.ts";
import { PULL_REQUEST } from "./pull-request.ts";

/** Taken for a focus, a branch's name would get the checkout a verdict that seems to be the branch's. */
export async function refuseCommitsAsFocus(cwd: string, focus: string | undefined): Promise<void> {
  if (!focus || /\s/.test(focus)) return;
  const meant = await commitsMeant(cwd, focus);
  if (!meant) return;
  const action: NextAction = { op: "inspect", ...meant };
  throw usageError(
    `"${focus}" names commits, but inspect takes its words as a focus. For a focus, use more than one word.`,
    meant.range?.endsWith("..HEAD")
      ? advice`${action}, or ${option("base", focus)} to include uncommitted work`
      : action,
  );
}

export async function commitsMeant(
  cwd: string,
  word: string,
): Promise<{ range?: string; pr?: string } | null> {
  if (PULL_REQUEST.test(word)) return { pr: word };
  const repo = await openRepo(cwd);
  const ends = endsOf(word);
  if (ends) return (await firstCommit(repo, [ends[0]])) ? { range: word } : null;
  const remotes = await remoteNames(repo);
  // A short word such as "add" or "face" could be the start of a commit's id by chance.
  const own = /^[0-9a-f]{1,6}$/.test(word) ? `heads/${word}` : word;
  const branch = await firstCommit(repo, [own, ...remotes.map((remote) => `${remote}/${word}`)]);
  if (!branch) return null;
  const trunk = (await firstCommit(repo, ["origin/HEAD", "main", "master"])) ?? "HEAD";
  const ranges = [`${trunk}..${branch}`, `${branch}..HEAD`, `HEAD..${branch}`];
  for (const range of ranges)
    if (await git(repo, ["rev-list", "-1", "--end-of-options", range, "--"])) return { range };
  // It is where HEAD is, so only uncommitted work can be meant.
  return {};
}

async function firstCommit(repo: Repo, names: string[]): Promise<string | undefined> {
  for (const name of names) if (await commitOf(repo, name)) return name;
}
