import { rmSync } from "node:fs";
import { join } from "node:path";
import { type GitPlace, git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import type { Snapshot } from "../change-types.ts";

/** Replaces `path`'s git directory with one that holds `head` and borrows nothing: no objects, refs, settings or keys. */
export async function initializeSealed(
  repo: Repo,
  path: string,
  { head, branch, idLength }: Pick<Snapshot, "head" | "branch"> & { idLength: number },
): Promise<GitPlace & { gitDir: string }> {
  const place = { cwd: path, gitDir: join(path, ".git") };
  rmSync(place.gitDir, { recursive: true, force: true });
  const format = `--object-format=${idLength === 64 ? "sha256" : "sha1"}`;
  await git({ cwd: path }, ["init", "-q", "--template=", format, `-b${branch ?? "main"}`]);
  if (!head) return place;
  const pack = join(place.gitDir, "objects/pack/pack-head.pack");
  // A partial clone must not fetch what it has left out.
  const quickly = ["--window=0", "--compression=1", "--missing=allow-any", "--no-use-bitmap-index"];
  await git(repo, ["pack-objects", "-q", "--revs", "--stdout", ...quickly], {
    input: `${head}\n`,
    outputFile: pack,
  });
  await git(place, ["index-pack", pack]);
  await git(place, ["update-ref", "HEAD", head]);
  return place;
}
