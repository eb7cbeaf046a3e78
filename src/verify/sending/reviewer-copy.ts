import { decode, joinNul, splitNul } from "../../git/bytes.ts";
import { git, gitBytes } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { isSecretName } from "../../text/secrets.ts";
import { privateIndex } from "../../workspace/private-index.ts";
import type { Source } from "../../workspace/snapshot.ts";
import { filterChange } from "./filter.ts";
import type { LeftOut } from "./left-out.ts";

const IDENTITY = ["-c", "user.name=claudor", "-c", "user.email=claudor@localhost"];

/**
 * What a reviewer's workspace is filled from: the snapshot, less every file that is named like a secret and those that
 * the filter keeps back, of the uncommitted change or of another (`leftOut`).
 */
export async function reviewerCopy({ repo, snapshot }: Source, leftOut: LeftOut[] = []): Promise<Source> {
  const from = snapshot.head ?? (await git(repo, ["mktree"])).trim();
  const uncommitted = await filterChange(repo, { from, to: snapshot.tree });
  const withheld = new Set([...leftOut, ...uncommitted.leftOut].map(({ path }) => path));
  const isWithheld = (path: string): boolean => isSecretName(path) || withheld.has(path);
  const [tree, headTree] = await Promise.all([
    without(repo, snapshot.tree, isWithheld),
    snapshot.head && without(repo, snapshot.head, isWithheld),
  ]);
  // Against the real HEAD, the reviewer's own `git diff` would show each secret as a deleted file.
  const head = headTree
    ? (await git(repo, [...IDENTITY, "commit-tree", "--no-gpg-sign", "-m", "HEAD", headTree])).trim()
    : snapshot.head;
  return { repo, snapshot: { ...snapshot, tree: tree ?? snapshot.tree, head } };
}

/** Null when there is nothing to take out. */
async function without(
  repo: Repo,
  tree: string,
  isWithheld: (path: string) => boolean,
): Promise<string | null> {
  const paths = splitNul(await gitBytes(repo, ["ls-tree", "-r", "-z", "--name-only", tree]));
  const secrets = paths.filter((path) => isWithheld(decode(path)));
  if (secrets.length === 0) return null;
  using index = privateIndex();
  const place = { cwd: repo.cwd, index: index.path };
  await git(place, ["read-tree", tree]);
  await gitBytes(place, ["update-index", "--force-remove", "-z", "--stdin"], { input: joinNul(secrets) });
  return (await git(place, ["write-tree"])).trim();
}
