// The commit that the present work is measured from.

import { usageError } from "../errors.ts";
import { git } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import type { Snapshot } from "../workspace/change-types.ts";

/** In the order in which one is merged into another. */
const TRUNKS = ["main", "master", "trunk", "develop"];

export interface BaseCommit {
  /** Null where the work starts from nothing. */
  commit: string | null;
  name: string;
  /** Set when this is another branch, which the work will merge into. Only then does the work outlast a moving base. */
  target?: string;
  /** Why the base cannot be told. `commit` is then HEAD. */
  doubt?: string;
}

export interface BaseHints {
  /** `--base`. */
  flag?: string;
  /** What the user named earlier for this branch. It is passed over once it is gone. */
  remembered?: string;
  /** `claudor.base`. */
  setting?: string | null;
  /** HEAD when the open loop began. */
  began?: { commit: string | null };
}

interface Branch {
  ref: string;
  /** Without its remote. */
  name: string;
  commit: string;
  isRemote: boolean;
  /** The ref that a remote's HEAD points at, or that a local branch tracks. */
  follows: string;
}

export type Position = Pick<Snapshot, "head" | "branch">;

/** What a snapshot will say, without the wait. Before the first commit it names no branch. */
export async function readPosition(repo: Repo): Promise<Position> {
  const answer = await ask(repo, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD");
  const [, head = null, branch = null] = answer.match(/^(\w+)\n(?:refs\/heads\/(.*))?/) ?? [];
  return { head, branch };
}

export async function findBase(repo: Repo, at: Position, hints: BaseHints): Promise<BaseCommit> {
  const branches = await listBranches(repo);
  if (hints.flag !== undefined) {
    const base = await namedBase(repo, at, hints.flag, branches);
    if (base) return base;
    throw usageError(
      `--base "${hints.flag}" is not a commit of this repository.`,
      "Name a branch, tag or commit.",
    );
  }
  if (!at.head) return { commit: null, name: "the start" };
  for (const ref of [hints.remembered, hints.setting]) {
    if (!ref) continue;
    const name = branchCalled(ref, branches)?.name ?? ref;
    const copies = branches.filter((branch) => branch.name === name);
    if (name === at.branch) return onTrunk(repo, at, copies, hints);
    const base = await (copies.length > 0 ? forkPoint(repo, copies) : namedBase(repo, at, ref, branches));
    if (base) return base;
    if (ref === hints.setting) return unknown(at, `claudor.base is "${ref}", which HEAD does not come from.`);
  }

  const trunks = await likelyTargets(repo, at, branches);
  const others = trunks.filter(({ name }) => name !== at.branch);
  const isAlone = branches.every(({ name }) => name === at.branch || name === "HEAD");
  if (isAlone || isTrunk(at.branch, trunks, branches)) {
    const copies = branches.filter(({ name }) => name === at.branch);
    return onTrunk(repo, at, copies, hints);
  }
  return (
    (await forkPoint(repo, others)) ??
    unknown(at, `claudor cannot tell where ${at.branch ?? "HEAD"} left the branch that it will merge into.`)
  );
}

export async function isAncestor(repo: Repo, earlier: string, later: string): Promise<boolean> {
  return earlier === later || (await ask(repo, "merge-base", earlier, later)) === earlier;
}

function unknown({ head }: Position, doubt: string): BaseCommit {
  return { commit: head, name: "HEAD", doubt };
}

async function namedBase(
  repo: Repo,
  at: Position,
  ref: string,
  branches: Branch[],
): Promise<BaseCommit | null> {
  const named = await ask(repo, "rev-parse", "--verify", "-q", "--end-of-options", `${ref}^{commit}`);
  if (!named) return null;
  const branch = branchCalled(ref, branches);
  const isOther = branch && branch.name !== at.branch && branch.name !== "HEAD";
  const commit = (await ask(repo, "merge-base", "HEAD", named)) || named;
  return { commit, name: ref, target: isOther ? ref : undefined };
}

/** The remotes' default branches, those with a trunk's name, and the one that this branch was made to track. */
async function likelyTargets(repo: Repo, { branch }: Position, branches: Branch[]): Promise<Branch[]> {
  const names = [...TRUNKS, ...defaultsOf(branches)];
  const tracked = branches.find(({ ref }) => ref === `refs/heads/${branch}`)?.follows;
  const upstream = branches.find(({ ref, name }) => ref === tracked && name !== branch);
  // A branch that was pushed under another name tracks its own work.
  if (upstream && !names.includes(upstream.name) && !(await wasPushedTo(repo, upstream)))
    names.push(upstream.name);
  return branches.filter(({ name }) => names.includes(name));
}

function defaultsOf(branches: Branch[]): string[] {
  const targets = branches.filter(({ name }) => name === "HEAD").map(({ follows }) => follows);
  return branches.filter(({ ref }) => targets.includes(ref)).map(({ name }) => name);
}

/** A `develop` that only this checkout has, beside a `main`, is a branch like any other. */
function isTrunk(branch: string | null, trunks: Branch[], branches: Branch[]): boolean {
  if (!branch || defaultsOf(branches).includes(branch)) return !!branch;
  if (!TRUNKS.includes(branch)) return false;
  const above = [...defaultsOf(branches), ...TRUNKS.slice(0, TRUNKS.indexOf(branch))];
  const isShared = trunks.some(({ name, isRemote }) => isRemote && name === branch);
  return isShared || !trunks.some(({ name }) => above.includes(name));
}

/** A local branch may hold this very work, unpublished, so it counts only where no remote one does. */
async function forkPoint(repo: Repo, branches: Branch[]): Promise<BaseCommit | null> {
  const remotes = branches.filter(({ isRemote }) => isRemote);
  const locals = branches.filter(({ isRemote }) => !isRemote);
  return (await latestShared(repo, remotes)) ?? latestShared(repo, locals);
}

/** The latest commit that HEAD shares with any of them, so that a stale copy or a fork's does no harm. */
async function latestShared(repo: Repo, branches: Branch[]): Promise<BaseCommit | null> {
  if (branches.length === 0) return null;
  const commit = await ask(repo, "merge-base", "HEAD", ...branches.map((branch) => branch.commit));
  if (!commit) return null;
  let source = branches.length === 1 ? branches[0] : branches.find((branch) => branch.commit === commit);
  for (const branch of branches)
    source ??= (await isAncestor(repo, commit, branch.commit)) ? branch : undefined;
  const name = source ? shortName(source) : commit.slice(0, 7);
  return { commit, name, target: name };
}

/** Where the unpublished work or the loop began. */
async function onTrunk(
  repo: Repo,
  at: Position,
  copies: Branch[],
  { began }: BaseHints,
): Promise<BaseCommit> {
  const remotes = copies.filter(({ isRemote }) => isRemote);
  const published = await forkPoint(repo, remotes);
  const settled = { commit: published?.commit ?? at.head, name: published?.name ?? "HEAD" };
  if (!began || began.commit === settled.commit || !settled.commit) return settled;
  if (published) {
    const own = await firstOwnCommit(repo, began.commit, settled.commit);
    if (!own) return settled;
    return { commit: (await ask(repo, "rev-parse", "-q", "--verify", `${own}^`)) || null, name: LOOP_START };
  }
  const commit = began.commit && (await ask(repo, "merge-base", "HEAD", began.commit));
  return commit === ""
    ? unknown(at, "The commit at which the loop began is gone.")
    : { commit, name: LOOP_START };
}

const LOOP_START = "the loop began";

/** What was pushed in mid-loop is still the loop's work, and what was pulled is not. The reflog tells them apart. */
async function firstOwnCommit(repo: Repo, from: string | null, to: string): Promise<string | undefined> {
  const [commits, reflog] = await Promise.all([
    ask(repo, "rev-list", "--reverse", "--topo-order", from ? `${from}..${to}` : to),
    ask(repo, "log", "-g", "--no-show-signature", "--format=%H %gs", "HEAD"),
  ]);
  const made = reflog.matchAll(
    /^(\w+) (?:commit|cherry-pick|revert|am:|[^:\n]*\((?:pick|continue|reword|squash|fixup)\))/gm,
  );
  const own = new Set(Array.from(made, ([, commit]) => commit));
  return commits.split("\n").find((commit) => own.has(commit));
}

async function wasPushedTo(repo: Repo, { ref }: Branch): Promise<boolean> {
  return (await ask(repo, "log", "-g", "--no-show-signature", "--format=%gs", ref)).includes(
    "update by push",
  );
}

async function listBranches(repo: Repo): Promise<Branch[]> {
  const format = "--format=%(refname) %(objectname) %(symref)%(upstream)";
  const listing = await git(repo, ["for-each-ref", format, "refs/heads", "refs/remotes"]);
  return Array.from(
    listing.matchAll(/^(refs\/(?:heads|(remotes)\/[^/ ]+)\/(\S+)) (\w+) (\S*)$/gm),
    ([, ref = "", remote, name = "", commit = "", follows = ""]) => ({
      ref,
      name,
      commit,
      follows,
      isRemote: !!remote,
    }),
  );
}

function branchCalled(text: string, branches: Branch[]): Branch | undefined {
  return branches.find((branch) => shortName(branch) === text || branch.ref === text);
}

function shortName({ ref }: Branch): string {
  return ref.replace(/^refs\/\w+\//, "");
}

/** Empty where git has no answer. */
async function ask(repo: Repo, ...args: string[]): Promise<string> {
  return (await git(repo, args, { accept: [1, 128] })).trim();
}
