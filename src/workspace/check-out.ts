// Has git write a tree's files into a copy.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { joinNul } from "../git/bytes.ts";
import { type GitPlace, git, gitBytes, readSettings } from "../git/git.ts";
import { PLAIN_INDEX } from "../git/index-file.ts";
import { fillLfsPointers } from "../git/lfs.ts";
import type { Repo } from "../git/repo.ts";
import { readIfPresent, writePrivate } from "../store/files.ts";
import { allFinished } from "./all-finished.ts";
import { changedEntries } from "./changes.ts";
import { readHiddenEntries } from "./status.ts";

/** The hash of all that decides how git writes a file out, besides its content. */
export const RULES = "work.rules";

/** Git keeps each file whose content stays the same, also when it would now write it out differently. */
export async function checkOutOverSwept(
  repo: Repo,
  place: GitPlace & { index: string },
  { tree, folder }: { tree: string; folder: string },
): Promise<void> {
  const isUsed = existsSync(place.index);
  const [settings, attributes] = await allFinished([
    readSettings(place, [], "^(core\\.(autocrlf|eol|symlinks|attributesfile|sparsecheckout.*)|filter\\..*)$"),
    checkOut(repo, place, tree, { isSwept: isUsed }).then(() =>
      git(place, ["ls-files", "--stage", "*.gitattributes"]),
    ),
  ]);
  const files = [join(repo.commonDir, "info/attributes"), join(repo.ownDir, "info/sparse-checkout")];
  const rules = String(Bun.hash(JSON.stringify([settings, attributes, files.map(readIfPresent)])));
  if (rules === readIfPresent(join(folder, RULES))) return;
  rmSync(join(folder, RULES), { force: true });
  if (isUsed) {
    rmSync(place.index);
    await checkOut(repo, place, tree);
  }
  writePrivate(join(folder, RULES), rules);
}

/** After a sweep the index tells which files are right, so git need not look at each. */
export async function checkOut(
  repo: Repo,
  place: GitPlace,
  tree: string,
  { isSwept = false } = {},
): Promise<void> {
  const settings = [...PLAIN_INDEX, "-c", "checkout.workers=0"];
  const readTree = (how: "-m" | "--reset"): Promise<string> =>
    git(place, [...settings, "read-tree", how, "-u", "--no-recurse-submodules", tree]);
  // A merge refuses to replace what is in its way, such as a brought file that the tree has too.
  await (isSwept ? readTree("-m").catch(() => readTree("--reset")) : readTree("--reset"));
  if (existsSync(join(repo.ownDir, "info/sparse-checkout"))) await writeUncommitted(repo, place, tree);
  const filled = await fillLfsPointers(repo, place, place.cwd);
  if (filled.length > 0) await gitBytes(place, ["update-index", "-z", "--stdin"], { input: joinNul(filled) });
}

/** A sparse checkout leaves out what is committed elsewhere, but work there must be on the disk. */
async function writeUncommitted(repo: Repo, place: GitPlace, tree: string): Promise<void> {
  const skipped = new Set(
    (await readHiddenEntries(place)).filter(({ skipped }) => skipped).map(({ path }) => path),
  );
  if (skipped.size === 0) return;
  const changed = (await changedEntries(repo, "HEAD", tree)).map(({ path }) => path);
  const input = joinNul(changed.filter((path) => skipped.has(path)));
  await gitBytes(place, ["update-index", "--no-skip-worktree", "-z", "--stdin"], { input });
  await gitBytes(place, ["checkout-index", "--force", "-z", "--stdin"], { input });
}
