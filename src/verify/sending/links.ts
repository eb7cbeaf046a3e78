// A symbolic link in a reviewer's copy must not lead to anything that the copy withholds.
import { decode } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import type { TreeEntry } from "../../workspace/edit-tree.ts";
import { eachBlob } from "./blobs.ts";

export const LINK_MODE = "120000";
const FILE_MODE = "100644";
const MOST_HOPS = 40;

/** Each link that leaves these files becomes a plain file, which says where it led. */
export async function withoutOutwardLinks(repo: Repo, entries: TreeEntry[]): Promise<TreeEntry[]> {
  const links = entries.filter(({ mode }) => mode === LINK_MODE);
  const texts = new Map<string, string>();
  const objects = links.map(({ object }) => object);
  for await (const [object, text] of eachBlob(repo, objects, () => true)) texts.set(object, decode(text));
  const targets = new Map(links.map(({ path, object }) => [decode(path), texts.get(object) ?? "/"]));
  // Some disks take two spellings for the same name.
  const fold = (path: string): string => path.normalize().toLowerCase();
  const folded = new Map([...targets].map(([path, target]) => [fold(path), target]));
  const leadsOut = (path: string): boolean =>
    leaves(path, (each) => targets.get(each)) || leaves(path, (each) => folded.get(fold(each)));
  return entries.map((entry) =>
    entry.mode === LINK_MODE && leadsOut(decode(entry.path)) ? { ...entry, mode: FILE_MODE } : entry,
  );
}

/** Walks the path as the system would, since `..` after a link starts from where that leads. */
function leaves(path: string, targetOf: (path: string) => string | undefined): boolean {
  const [reached, ahead]: [string[], string[]] = [[], path.split("/")];
  let hops = 0;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (name === "" || name === ".") continue;
    if (name === "..") {
      if (reached.pop() === undefined) return true;
      continue;
    }
    const target = targetOf([...reached, name].join("/"));
    if (name.toLowerCase() === ".git" || target?.startsWith("/")) return true;
    if (target === undefined) reached.push(name);
    else if (++hops > MOST_HOPS) return true;
    else ahead.unshift(...target.split("/"));
  }
  return false;
}
