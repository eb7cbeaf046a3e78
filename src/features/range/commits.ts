// Finds the commits of a range. A fetch adds objects and history, and never a ref.

import { join } from "node:path";
import { option } from "../../advice.ts";
import { ClaudorError, usageError } from "../../errors.ts";
import { git } from "../../git/git.ts";
import type { Setting } from "../../git/overrides.ts";
import type { Repo } from "../../git/repo.ts";
import { readIfPresent } from "../../store/files.ts";
import { remoteNames } from "../repo-facts.ts";

/** Two commits to compare, and where more of their history can be had. */
export interface Sides {
  base: string;
  head: string;
  /** What the user calls each. */
  baseName: string;
  name: string;
  remote: Remote | null;
}

export interface Remote {
  /** A name or a URL. */
  address: string;
  /** For signing in. */
  login?: Setting[];
}

/** Each try at a shallow clone's missing history asks for more. */
const DEEPER = ["--deepen=64", "--deepen=1024", "--unshallow"];

/** Null if the repository has no such commit. */
export async function commitOf(repo: Repo, name: string): Promise<string | null> {
  const args = ["rev-parse", "--verify", "-q", "--end-of-options", `${name}^{commit}`];
  return (await git(repo, args, { accept: [1, 128] })).trim() || null;
}

/** The two ends of `A..B` or `A...B`. As in git, one that is left out is HEAD. */
export function endsOf(range: string): [string, string] | null {
  const [base, head, ...more] = range.split(/\.{2,3}/);
  return head === undefined || more.length > 0 ? null : [base || "HEAD", head || "HEAD"];
}

export async function sidesOfRange(repo: Repo, range: string): Promise<Sides> {
  const ends = endsOf(range);
  if (!ends) throw usageError(`--range "${range}" needs two ends.`, option("range", "main..feature"));
  const [base, head] = (await Promise.all(
    ends.map(async (name) => {
      const commit = await commitOf(repo, name);
      if (commit) return commit;
      throw usageError(
        `"${name}" in --range is not a commit of this repository.`,
        "Name a branch, tag or commit, such as origin/main, and fetch it first if this clone lacks it.",
      );
    }),
  )) as [string, string];
  const remotes = await remoteNames(repo);
  const address =
    remotes.find((name) => ends.some((end) => end.startsWith(`${name}/`))) ??
    remotes.find((name) => name === "origin") ??
    remotes[0];
  return { base, head, baseName: ends[0], name: ends.join(".."), remote: address ? { address } : null };
}

/** Into the repository itself, whose list of shallow commits must agree with its own objects. */
export async function fetchCommits(
  repo: Repo,
  { address, login }: Remote,
  commits: string[],
  depth?: string,
): Promise<void> {
  const quietly = ["-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
  await git(repo, ["fetch", ...quietly, ...(depth ? [depth] : []), "--", address, ...commits], {
    settings: login,
    withoutStore: true,
  });
}

export function shallowCommits(repo: Repo): Set<string> {
  return new Set(readIfPresent(join(repo.commonDir, "shallow"))?.match(/\w+/g));
}

/** Where the head left the base. A shallow clone is deepened until that is certain. */
export async function forkPoint(repo: Repo, sides: Sides): Promise<string> {
  const { base, head, name, remote } = sides;
  for (let tries = 0; ; tries++) {
    const cutOff = await cutOffCommits(repo, sides);
    if (cutOff.length === 0) break;
    if (!remote || tries === DEEPER.length)
      throw new ClaudorError("shallow", `This clone is too shallow to tell where ${name} begins.`, {
        fix: "Fetch its history with `git fetch --unshallow`.",
      });
    // The ends themselves may be local commits, which the remote does not have.
    await fetchCommits(repo, remote, cutOff, DEEPER[tries]);
  }
  const commit = (await git(repo, ["merge-base", base, head], { accept: [1] })).trim();
  if (commit) return commit;
  throw usageError(`The two sides of ${name} share no history.`, "Name the branch that it started from.");
}

/** Commits of one side alone whose parents are missing. Behind one, the sides may meet later than they seem to. */
async function cutOffCommits(repo: Repo, { base, head }: Sides): Promise<string[]> {
  const shallow = shallowCommits(repo);
  if (shallow.size === 0) return [];
  const unshared = (await git(repo, ["rev-list", `${base}...${head}`, "--"])).split("\n");
  return unshared.filter((commit) => shallow.has(commit));
}
