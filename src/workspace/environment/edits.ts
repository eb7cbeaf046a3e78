// What was brought is no change when git stops ignoring it, or is told to add it. What the job did to it is.
import { type Bytes, decode } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import { changedEntries, type TreeEntryChange } from "../changes.ts";
import { statAt, statInTree, within, withoutSlash } from "../paths.ts";
import { snapshotCheckout } from "../snapshot.ts";
import { stampOf } from "./files.ts";
import type { Kind } from "./kinds.ts";
import { type Manifest, readManifest } from "./manifest.ts";

/** What a `broughtTest` has seen among the paths that it was asked about. */
export interface Edits {
  /** The brought files that the job has made its own. */
  edited: Manifest;
  /** Edited files that are no change all the same: part of an install would break the user's packages. */
  heldBack: Set<Bytes>;
  /** Brought folders with a `.git`, which git does not look into. They count as ignored still. */
  repositories: Set<Bytes>;
}

/** Tools rewrite the rest as they run. */
const EDITABLE: Kind[] = ["source", "build", "dependencies", "data"];

/** A test for what came from the checkout. A file of the `editable` kinds is the job's once it has changed it. */
export function broughtTest(
  { brought, folder, path: copy }: { brought: Bytes[]; folder: string; path: string },
  editable = EDITABLE,
): { isBrought(path: Bytes): boolean; found: Edits } {
  const isListed = within(brought);
  const found: Edits = { edited: new Map(), heldBack: new Set(), repositories: new Set() };
  let manifest: Manifest | undefined;
  const isBrought = (path: Bytes): boolean => {
    manifest ??= readManifest(folder);
    const entry = manifest.get(withoutSlash(path));
    if (!entry) return isListed(path);
    if (entry.kind === "folder") {
      if (path.endsWith("/")) found.repositories.add(path);
      // A file that has taken a folder's place is the job's.
      return isListed(path) || statAt(copy, withoutSlash(path))?.isDirectory() !== false;
    }
    const present = editable.includes(entry.kind) && statAt(copy, path);
    if (!present || stampOf(present) === entry.stamp) return true;
    if (isListed(path)) found.heldBack.add(path);
    else found.edited.set(path, entry);
    return isListed(path);
  };
  return { isBrought, found };
}

export function versionOf({ object, path }: TreeEntryChange): string {
  return `${object} ${decode(path)}`;
}

/** The checkout's files that the `edited` ones began as, but for those that the user has changed since. */
export async function versionsEdited(repo: Repo, base: string, edited: Manifest): Promise<string[]> {
  if (edited.size === 0) return [];
  const isAsBrought = (path: Bytes): boolean => {
    const entry = edited.get(path);
    // One that was rewritten or left out because it names the checkout did not begin as the user's.
    const stats = entry?.stamp && !entry.moved && statInTree(repo.cwd, path);
    return !!stats && entry.from === stampOf(stats);
  };
  const { tree } = await snapshotCheckout(repo, { include: [...edited.keys()].filter(isAsBrought) });
  return (await changedEntries(repo, base, tree)).filter(({ path }) => isAsBrought(path)).map(versionOf);
}
