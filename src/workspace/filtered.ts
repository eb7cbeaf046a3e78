// A filter such as nbstripout keeps part of a file from git, so no tree has that part once the file is gone.
import { readFileSync } from "node:fs";
import { type Bytes, encode, joinNul, onDisk, splitNul } from "../git/bytes.ts";
import { type GitPlace, gitBytes, namedSettings } from "../git/git.ts";
import { setIndexEntries, type TreeEntry } from "./edit-tree.ts";
import { statInTree } from "./paths.ts";
import { privateIndex } from "./private-index.ts";

/** The files at `place` that git, given their `entries`, would not write again as they are. It tries in `scratch`. */
export async function strippedFiles(
  place: GitPlace,
  entries: () => TreeEntry[] | Promise<TreeEntry[]>,
  { scratch, env }: { scratch: string; env?: Record<string, string> },
): Promise<Bytes[]> {
  // LFS gives back every byte, and its files are large.
  const drivers = (await namedSettings(place))
    .flatMap(([key]) => key.match(/^filter\.(?!lfs\.)(.*)\.(clean|process)$/)?.[1] ?? [])
    .map(encode);
  if (drivers.length === 0) return [];
  using index = privateIndex();
  const indexed = { ...place, index: index.path };
  const files = (await entries()).filter(({ path }) => statInTree(place.cwd, path)?.isFile());
  const input = joinNul(files.map(({ path }) => path));
  const fields = splitNul(await gitBytes(indexed, ["check-attr", "-z", "--stdin", "filter"], { input }));
  const filtered = files.filter((_, at) => drivers.includes(fields[3 * at + 2] as Bytes));
  if (filtered.length === 0) return [];
  await setIndexEntries(indexed, filtered);
  await gitBytes(indexed, ["checkout-index", "--all", "--force", `--prefix=${scratch}/`], { env });
  return filtered
    .map(({ path }) => path)
    .filter((path) => !readFileSync(onDisk(place.cwd, path)).equals(readFileSync(onDisk(scratch, path))));
}
