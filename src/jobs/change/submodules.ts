// A change holds a submodule as plain files. That it was added, removed or moved to another commit does not land.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { decode, encode, splitNul } from "../../git/bytes.ts";
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { showPath } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import { readBlobs } from "../../workspace/edit-tree.ts";
import { readRefs } from "../../workspace/git-dir/refs.ts";
import { type CopyHistory, originOf } from "../../workspace/git-dir/suspects.ts";
import { OWN_GIT_DIR } from "../../workspace/look-through.ts";
import { parentsOf } from "../../workspace/paths.ts";
import { type Job, treesOf } from "../job.ts";
import { SUBMODULE_NOTE } from "../outcome.ts";
import { repoOf } from "./job-workspace.ts";

export const GITMODULES = ".gitmodules";

/** The name of each submodule that the tree declares, by its path. */
async function declaredIn(repo: Repo, tree: string): Promise<Map<string, string>> {
  const [input] = await readBlobs(repo, [encode(`${tree}:${GITMODULES}`)]);
  if (!input) return new Map();
  const args = ["config", "--no-includes", "--file=-", "-z", "--get-regexp", "^submodule\\..*\\.path$"];
  // A file that git cannot parse declares nothing.
  const rows = splitNul(await git(repo, args, { input, accept: [1, 128] }));
  const found = rows.map((row) => row.match(/^submodule\.(.*)\.path\n(.*)$/s) ?? []);
  return new Map(found.map(([, name = "", path = ""]) => [path, name]));
}

export async function addedSubmodules(
  repo: Repo,
  from: string,
  to: string,
): Promise<[path: string, name: string][]> {
  const [before, after] = await Promise.all([declaredIn(repo, from), declaredIn(repo, to)]);
  return [...after].filter(([path]) => !before.has(path));
}

/** The checkout's submodules and nested repositories of which the change leaves no file, as after `git submodule deinit`. */
export async function emptiedRepositories(job: Job): Promise<string[]> {
  const leaving = job.files.flatMap(({ status, path, from }) => from ?? (status === "deleted" ? path : []));
  const roots = [...new Set(leaving.flatMap((path) => parentsOf(path)))].filter((folder) =>
    existsSync(join(job.repo, folder, ".git")),
  );
  if (roots.length === 0) return [];
  const args = [
    "--literal-pathspecs",
    "ls-tree",
    "-r",
    "-d",
    "-z",
    "--name-only",
    treesOf(job).tree,
    "--",
    ...roots,
  ];
  const left = new Set(splitNul(await git(await repoOf(job), args)));
  return roots.filter((root) => !left.has(root));
}

export async function describeSubmodules(job: Job, history: CopyHistory): Promise<string[]> {
  const notes = (await emptiedRepositories(job)).map(
    (path) =>
      `${SUBMODULE_NOTE}remove ${showPath(path)}, and only deletes all its files. To keep them, name the other paths with --only.`,
  );
  const { copy, contents, changed } = history;
  const inner = contents.gitDirs.flatMap((gitDir) => {
    const workTree = gitDir !== OWN_GIT_DIR && contents.workTrees.get(gitDir);
    const commit = workTree && readRefs(copy, gitDir).heads[0].commit;
    const { twin, start } = commit ? originOf(gitDir, history) : { twin: null, start: null };
    return commit && commit !== start ? [{ path: decode(workTree), commit, isUsers: twin === workTree }] : [];
  });
  if (inner.length === 0) return notes;
  const [repo, { base, tree }] = [await repoOf(job), treesOf(job)];
  const declared = await declaredIn(repo, base);
  const added = new Map(changed.has(GITMODULES) ? await addedSubmodules(repo, base, tree) : []);
  for (const { path, commit, isUsers } of inner) {
    const [outside, inside] = [job.repo, join(job.repo, path)].map((cwd) => `git -C ${shellQuote(cwd)}`);
    // None of these writes a file, so the change stays as it landed.
    const move = [
      `${inside} fetch -q`,
      `${inside} update-ref --no-deref HEAD ${commit}`,
      `${inside} reset -q`,
    ];
    const note = (what: string, commands: string[]): number =>
      notes.push(
        `${SUBMODULE_NOTE}${what}. To do that too, apply it, fetch any commits that this saves, then: ${commands.join(" && ")}`,
      );
    const name = added.get(path);
    if (name !== undefined)
      note(`make ${showPath(path)} one`, [
        `${outside} update-index --add --cacheinfo ${shellQuote(`160000,${commit},${path}`)}`,
        `${outside} --literal-pathspecs submodule -q init -- ${shellQuote(path)}`,
        `${inside} init -q`,
        `${inside} remote add -- origin "$(${outside} config ${shellQuote(`submodule.${name}.url`)})"`,
        ...move,
      ]);
    else if (isUsers && [...parentsOf(path), path].some((each) => declared.has(each)))
      note(`move ${showPath(path)} to commit ${commit.slice(0, 7)}`, move);
  }
  return notes;
}
