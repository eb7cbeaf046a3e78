// claudor 0.1 kept its pins in the user's repository, as refs/claudor/OWNER/NAME.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../store/files.ts";
import { lock, lockFile } from "../store/lock.ts";
import { joinLines } from "./bytes.ts";
import { type GitPlace, git } from "./git.ts";

type Place = GitPlace & { commonDir: string };

export interface OldRef {
  owner: string;
  name: string;
  id: string;
}

/** Starts no process in a repository that plainly has none. */
export async function listOldRefs(place: Place): Promise<OldRef[]> {
  const mayHaveSome =
    ["refs/claudor", "reftable"].some((name) => existsSync(join(place.commonDir, name))) ||
    readIfPresent(join(place.commonDir, "packed-refs"))?.includes(" refs/claudor/");
  if (!mayHaveSome) return [];
  const listing = await git(place, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/claudor/"]);
  return Array.from(
    listing.matchAll(/^(\w+) refs\/claudor\/([^/\n]+)\/([^/\n]+)$/gm),
    ([, id = "", owner = "", name = ""]) => ({ owner, name, id }),
  );
}

export async function writeOldRefs(
  place: Place,
  owner: string,
  pins: [name: string, id: string][],
): Promise<void> {
  const input = joinLines(pins.map(([name, id]) => `update refs/claudor/${owner}/${name} ${id}`));
  await git(place, ["update-ref", "--stdin"], { input, withoutStore: true });
}

export async function deleteOldRefs(place: Place, owners: string[]): Promise<void> {
  const list = async (): Promise<OldRef[]> =>
    (await listOldRefs(place)).filter(({ owner }) => owners.includes(owner));
  if ((await list()).length === 0) return;
  // A supervisor that has just ended may be deleting the same ones, and git fails on a ref that is gone.
  using _only = await lock(lockFile("old-refs"));
  const refs = await list();
  const input = joinLines(refs.map(({ owner, name, id }) => `delete refs/claudor/${owner}/${name} ${id}`));
  await git(place, ["update-ref", "--stdin"], { input, withoutStore: true });
  // Git leaves the folder, and removing one that is not empty fails.
  await (await import("node:fs/promises")).rmdir(join(place.commonDir, "refs/claudor")).catch(() => {});
}
