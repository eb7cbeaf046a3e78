// A copy borrows every object of the repository, so `git log -p` or `git show` would print a file that is withheld.
// For a turn, replace refs give each of its versions a stand-in.
import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Bytes, bytes, encode, fromLatin1, joinNul, latin1, onDisk, splitNul } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import { writeBlob } from "../edit-tree.ts";
import { readInTree } from "../look-through.ts";
import { statInTree } from "../paths.ts";
import type { DeniedVersions } from "./denied-versions.ts";

const STAND_IN = bytes`[denied by the user's settings]\n`;
/** Lists the folders of replace refs that there are to remove. */
const MASKED = bytes`.git/masked`;

export async function maskHistory(repo: Repo, copy: string, denied: DeniedVersions[]): Promise<void> {
  unmaskHistory(copy);
  const hasRefs = (prefix: string) => statInTree(copy, encode(`${prefix}.git/refs`))?.isDirectory();
  const present = denied.filter(({ prefix }) => hasRefs(prefix));
  if (present.length === 0 || !hasRefs("")) return;
  const standIn = await writeBlob(repo, STAND_IN);
  writeFileSync(onDisk(copy, MASKED), latin1(joinNul(present.map(({ prefix }) => refsIn(prefix)))), "latin1");
  for (const { prefix, versions } of present) {
    const refs = refsIn(prefix);
    remove(copy, refs);
    mkdirSync(onDisk(copy, refs));
    // A stand-in that replaced itself would be a loop.
    for (const object of versions.keys())
      if (object !== standIn) writeFileSync(onDisk(copy, bytes`${refs}/${encode(object)}`), `${standIn}\n`);
  }
}

export function unmaskHistory(copy: string): void {
  // The agent can write that list.
  const listed = splitNul(fromLatin1(readInTree(copy, MASKED))).filter(
    (path) => path.match(/\/\.git\/refs\/replace$/) && !path.match(/^\/|(^|\/)\.\.\//),
  );
  for (const path of [...listed, refsIn(""), MASKED]) remove(copy, path);
}

/** Git opens no repository whose HEAD it cannot read, though a copy can still borrow its objects. */
export function headFiles({ commonDir }: Repo): string[] {
  const linked = join(commonDir, "worktrees");
  return [commonDir, ...(existsSync(linked) ? readdirSync(linked).map((name) => join(linked, name)) : [])]
    .map((folder) => join(realpathSync(folder), "HEAD"))
    .filter(existsSync);
}

const refsIn = (prefix: string): Bytes => encode(`${prefix}.git/refs/replace`);

function remove(copy: string, path: Bytes): void {
  if (statInTree(copy, path)) rmSync(onDisk(copy, path), { recursive: true });
}
