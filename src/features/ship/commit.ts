// Writing a commit, and putting it on a branch. Until that last step nothing of the user's has changed.
import type { Advice } from "../../advice.ts";
import { ClaudorError, EXIT, usageError } from "../../errors.ts";
import { gitAsUser, userSetting } from "../../git/as-user.ts";
import { git } from "../../git/git.ts";
import { copyIntoRepository } from "../../git/objects.ts";
import type { Repo } from "../../git/repo.ts";
import { listSome } from "../../text/count.ts";
import { oneLine, showPath } from "../../text/printable.ts";
import { changedEntries } from "../../workspace/changes.ts";
import type { TreeEntry } from "../../workspace/edit-tree.ts";
import { requireFreeIndex, stage, stagedTree } from "../../workspace/landing/user-index.ts";
import { mergeTrees } from "../../workspace/merge.ts";
import { type Draft, headOf } from "./commit-tree.ts";

export interface Commit extends Draft {
  id: string;
  subject: string;
}

/** Null when HEAD is detached. */
export async function currentBranch(repo: Repo): Promise<string | null> {
  const ref = await git(repo, ["symbolic-ref", "-q", "HEAD"], { accept: [1] });
  return ref.trim().replace("refs/heads/", "") || null;
}

export async function tipOf(repo: Repo, branch: string): Promise<string | null> {
  return (
    (await git(repo, ["rev-parse", "-q", "--verify", `refs/heads/${branch}`], { accept: [1] })).trim() || null
  );
}

export async function requireNewBranch(
  repo: Repo,
  name: string,
  retryOn: (branch: string) => Advice,
): Promise<void> {
  // This also expands `@{-1}`, which is no name.
  const read = await git(repo, ["check-ref-format", "--branch", name], { accept: [1, 128] });
  if (read.trim() !== name || name === "" || name === "@")
    throw usageError(`"${oneLine(name)}" cannot be a branch's name.`, "Use one like fix/login.");
  if (!(await tipOf(repo, name)) && name !== (await currentBranch(repo))) return;
  let number = 2;
  while (await tipOf(repo, `${name}-${number}`)) number++;
  throw new ClaudorError("branch_exists", `The branch ${name} exists already.`, {
    fix: retryOn(`${name}-${number}`),
  });
}

/** In the user's name, and signed if they sign. */
export async function writeCommit(repo: Repo, draft: Draft, message: string): Promise<Commit> {
  const signs = (await userSetting(repo.cwd, "commit.gpgSign", "--type=bool")) === "true";
  const input = await git(repo, ["stripspace"], { input: message });
  await copyIntoRepository(repo, draft.tree);
  const id = await gitAsUser(
    repo.cwd,
    [
      ...["-c", "i18n.commitEncoding=UTF-8", "commit-tree"],
      ...(signs ? ["-S"] : []),
      ...(draft.parent ? ["-p", draft.parent] : []),
      draft.tree,
    ],
    {
      input,
      refusal: (said) =>
        new ClaudorError("commit_failed", `git could not make the commit. Nothing was changed.\n${said}`, {
          fix: "Fix what git reports, then try again.",
        }),
    },
  );
  return { ...draft, id, subject: input.split("\n")[0] ?? "" };
}

/** Makes the branch, or moves on one that ends at the commit's parent because this command made it. */
export async function commitToBranch(
  repo: Repo,
  commit: Commit,
  name: string,
  isNew: boolean,
): Promise<void> {
  await moveRef(repo, `refs/heads/${name}`, commit, isNew ? null : commit.parent);
}

/** `landFiles` puts the change into the working files, or is false. What the user has staged stays staged, on top of the commit. */
export async function commitToCheckout(
  repo: Repo,
  commit: Commit,
  { branch, landFiles }: { branch: string | null; landFiles(): Promise<boolean> },
): Promise<void> {
  if ((await headOf(repo)) !== commit.parent || (await currentBranch(repo)) !== branch) {
    throw new ClaudorError("checkout_busy", "HEAD moved while the commit was made. Nothing was changed.", {
      fix: "Run the same command again.",
    });
  }
  await entriesToStage(repo, commit);
  await requireFreeIndex(repo);
  if (!(await landFiles())) return;
  try {
    await requireFreeIndex(repo);
    await stage(repo, await entriesToStage(repo, commit));
    await moveRef(repo, "HEAD", commit, commit.parent);
  } catch (error) {
    const reason = (error as Error).message.replace(" Nothing was changed.", "");
    throw new ClaudorError("not_committed", `The change is applied, but not committed. ${reason}`, {
      fix: "See to that, then run the same command again.",
    });
  }
  // As for git, its outcome no longer matters.
  await gitAsUser(repo.cwd, ["hook", "run", "--ignore-missing", "post-commit"]).catch(() => {});
}

async function moveRef(repo: Repo, ref: string, { id, subject }: Commit, from: string | null): Promise<void> {
  await gitAsUser(repo.cwd, ["update-ref", "-m", `commit: ${subject}`, ref, id, from ?? ""]);
}

async function entriesToStage(repo: Repo, { parentTree, tree }: Draft): Promise<TreeEntry[]> {
  const staged = await stagedTree(repo);
  const { tree: merged, conflicts: files } = await mergeTrees(repo, parentTree, staged, tree);
  if (files.length === 0) {
    await copyIntoRepository(repo, merged);
    return changedEntries(repo, staged, merged);
  }
  throw new ClaudorError(
    "conflict",
    `The commit conflicts with what you have staged in ${listSome(files.map(showPath), 20)}. Nothing was changed.`,
    { fix: "Commit or unstage that first.", exit: EXIT.no, extra: { files } },
  );
}
