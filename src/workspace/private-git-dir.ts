import { copyFileSync, existsSync, mkdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { git } from "../git/git.ts";
import { commonDir, type Repo } from "../git/repo.ts";
import type { Snapshot } from "./snapshot.ts";

// What makes git read the files as the user's checkout does. Remotes and hooks stay behind.
const SHARED_CONFIG =
  "^(user\\.(name|email)|filter\\..*|core\\.(autocrlf|eol|excludesfile|attributesfile|symlinks|filemode|ignorecase|precomposeunicode))$";
const SHARED_FILES = ["shallow", "info/exclude", "info/attributes"];

/**
 * Gives the workspace at `path` a `.git` of its own, at the user's HEAD. It borrows the repository's objects
 * and shares nothing else, so the agent's branches, stash and config stay its own. Only the agent uses it.
 */
export async function createPrivateGitDir(
  repo: Repo,
  path: string,
  { head, branch, tree }: Snapshot,
  { index, withheld }: { index: Promise<string>; withheld: string[] },
): Promise<void> {
  const gitDir = join(path, ".git");
  const [common, config] = await Promise.all([
    commonDir(repo),
    git(repo, ["config", "--local", "-z", "--get-regexp", SHARED_CONFIG], { accept: [1] }),
  ]);
  const write = (name: string, content: string | Buffer, flag = "w"): void => {
    mkdirSync(dirname(join(gitDir, name)), { recursive: true });
    writeFileSync(join(gitDir, name), content, { flag });
  };
  rmSync(gitDir, { recursive: true, force: true });
  const format = tree.length === 64 ? "sha256" : "sha1";
  await git({ cwd: path }, [
    "init",
    "-q",
    "--template=",
    `--object-format=${format}`,
    `-b${branch ?? "main"}`,
  ]);
  // Quoted, since the file holds one path a line.
  write("objects/info/alternates", `${quote(join(common, "objects"))}\n`);
  write("config", Buffer.from(formatConfig(config), "latin1"), "a");
  mkdirSync(join(gitDir, "info"), { recursive: true });
  for (const name of SHARED_FILES) {
    if (existsSync(join(common, name))) copyFileSync(join(common, name), join(gitDir, name));
  }

  const place = { cwd: path, gitDir };
  if (head) await git(place, ["update-ref", ...(branch ? [] : ["--no-deref"]), "HEAD", head]);
  // Starting from our index keeps its time stamps, so the agent's first `git status` reads no file.
  copyFileSync(await index, join(gitDir, "index"));
  // Git would reread every file that is as new as the index, though nothing has touched one since it wrote them.
  const later = new Date(Date.now() + 2000);
  utimesSync(join(gitDir, "index"), later, later);
  await git(place, head ? ["read-tree", "--reset", "-i", head] : ["read-tree", "--empty"]);
  const present = withheld.filter((name) => existsSync(join(path, name)));
  if (present.length === 0) return;
  const tracked = await git(place, ["--literal-pathspecs", "ls-files", "-z", "--", ...present]);
  await git(place, ["update-index", "--skip-worktree", "-z", "--stdin"], { input: tracked });
}

function formatConfig(listing: string): string {
  return Array.from(
    listing.matchAll(/([^.\0]+)\.(?:([^\n\0]*)\.)?([^.\n\0]+)(?:\n([^\0]*))?\0/g),
    ([, section, subsection, key, value = "true"]) =>
      `[${section}${subsection ? ` ${quote(subsection)}` : ""}]\n\t${key} = ${quote(value)}\n`,
  ).join("");
}

function quote(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
