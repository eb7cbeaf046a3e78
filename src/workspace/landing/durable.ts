// A landing outlasts a power cut by its order: the new files and the plan, the journal, the swap, and then the record.
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Bytes, bytes, encode, NO_BYTES } from "../../git/bytes.ts";
import { objectsOf } from "../../git/objects.ts";
import { type Repo, storeFor } from "../../git/repo.ts";
import { flush, flushesDisks } from "../flush.ts";
import { parentsOf } from "../paths.ts";
import { inStaging, stagedMounts } from "./staging.ts";

interface Step {
  path: Bytes;
  mount: Bytes;
}

/**
 * The files in the snapshot store that a rollback or an `undo` may need of these trees. Git flushes packs itself, and a
 * flush of many `staged` files takes these along.
 */
export async function storedFiles(
  repo: Repo,
  owner: string,
  trees: string[],
  staged: number,
): Promise<string[]> {
  if (flushesDisks(staged)) return [];
  const [store, pins] = [storeFor(repo), join(storeFor(repo), "refs", owner)];
  const objects = await objectsOf(repo, trees, ["HEAD"]);
  const loose = objects.map((id) => join(store, "objects", id.slice(0, 2), id.slice(2))).filter(existsSync);
  return [...loose, ...(existsSync(pins) ? readdirSync(pins).map((name) => join(pins, name)) : [])];
}

/** All that a swap needs in order to be finished or taken back, with the `others` from claudor's own folder. */
export function flushStaged(root: string, steps: Step[], others: string[] = []): Promise<void> {
  const own = [NO_BYTES, bytes`.gitignore`, bytes`plan.json`, bytes`mounts`, bytes`old`];
  const staged = [
    ...stagedMounts(root).flatMap((mount) => [mount, ...own.map((name) => inStaging(mount, name))]),
    ...steps.map(({ path, mount }) => inStaging(mount, bytes`new/${path}`)),
  ];
  const folders = others.slice(0, 1).map((file) => encode(dirname(file)));
  return flush([...below(root, staged), ...others.map(encode), ...folders], [...disksOf(root), ...folders]);
}

/** The folders that files were moved into or out of. */
export function flushSwapped(root: string, steps: Step[]): Promise<void> {
  const folders = new Set([
    NO_BYTES,
    ...steps.flatMap(({ path }) => parentsOf(path)),
    ...stagedMounts(root).map((mount) => inStaging(mount, bytes`old`)),
  ]);
  return flush(below(root, [...folders]), disksOf(root));
}

function disksOf(root: string): Bytes[] {
  return below(root, stagedMounts(root));
}

function below(root: string, paths: Bytes[]): Bytes[] {
  return paths.map((path) => bytes`${encode(root)}/${path}`);
}
