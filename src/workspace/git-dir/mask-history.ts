// A copy borrows every object of the repository, so `git log -p` or `git show` would print a file that is withheld.
// For a turn, replace refs give each of its versions a stand-in, which git is kept from writing and no change may hold.
import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  type Bytes,
  bytes,
  decode,
  encode,
  fromLatin1,
  joinNul,
  latin1,
  onDisk,
  splitNul,
} from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import { changedEntries, type TreeEntryChange } from "../changes.ts";
import { readBlobs, writeBlob } from "../edit-tree.ts";
import { LARGE_BYTES } from "../large-files.ts";
import { readInTree } from "../look-through.ts";
import { statInTree } from "../paths.ts";
import { readHiddenEntries } from "../status.ts";
import { listWithheld } from "../withhold.ts";
import type { Workspace } from "../workspace.ts";
import type { DeniedVersions } from "./denied-versions.ts";
import { endLeavingOut, leaveOut } from "./sparse.ts";

const STAND_IN = bytes`[denied by the user's settings]\n`;
const STAND_IN_LINE = new RegExp(`^${RegExp.escape(latin1(STAND_IN).trim())}$`, "m");
/** Lists the folders of replace refs that there are to remove. */
const MASKED = bytes`.git/masked`;

/** Stays, since the agent's own commits may hold a stand-in from then on. */
const everMasked = ({ folder }: Pick<Workspace, "folder">): string => join(folder, "masked");

export const wasMasked = (workspace: Pick<Workspace, "folder">): boolean => existsSync(everMasked(workspace));

export async function maskHistory(workspace: Workspace, denied: DeniedVersions[]): Promise<void> {
  const { repo, path: copy } = workspace;
  unmaskHistory(copy);
  const hasRefs = (prefix: string) => statInTree(copy, encode(`${prefix}.git/refs`))?.isDirectory();
  const present = denied.filter(({ prefix }) => hasRefs(prefix));
  if (present.length === 0 || !hasRefs("")) return;
  writeFileSync(everMasked(workspace), "");
  const standIn = await writeBlob(repo, STAND_IN);
  writeFileSync(onDisk(copy, MASKED), latin1(joinNul(present.map(({ prefix }) => refsIn(prefix)))), "latin1");
  for (const { prefix, versions } of present) {
    const refs = refsIn(prefix);
    remove(copy, refs);
    mkdirSync(onDisk(copy, refs));
    // A stand-in that replaced itself would be a loop.
    for (const object of versions.keys())
      if (object !== standIn) writeFileSync(onDisk(copy, bytes`${refs}/${encode(object)}`), `${standIn}\n`);

    const [top, start] = [join(copy, prefix), encode(prefix)];
    const paths = [...listWithheld(workspace), ...[...versions.values()].map(encode)];
    const inside = paths.filter((path) => path.startsWith(start)).map((path) => path.slice(start.length));
    leaveOut(top, inside, prefix ? [] : await skippedIn(workspace));
  }
}

async function skippedIn({ repo, path: copy, inert }: Workspace): Promise<Bytes[]> {
  if (!statInTree(copy, bytes`.git/index`)?.isFile()) return [];
  const place = { cwd: copy, gitDir: repo.ownDir, index: join(copy, ".git/index"), inert };
  // An index that the agent broke is the agent's to find.
  const hidden = await readHiddenEntries(place).catch(() => []);
  return hidden.filter(({ skipped }) => skipped).map(({ path }) => path);
}

/** The files that have gained a stand-in since `before`. They are read from the disk, since a filter may encrypt them. */
export async function findStandIns(
  workspace: Workspace,
  before: string,
  tree: string,
): Promise<TreeEntryChange[]> {
  if (!wasMasked(workspace) || before === tree) return [];
  const { repo, path: copy } = workspace;
  const found = (await changedEntries(repo, before, tree)).filter(
    ({ path }) =>
      (statInTree(copy, path)?.size ?? 0) < LARGE_BYTES && STAND_IN_LINE.test(readInTree(copy, path)),
  );
  const earlier = await readBlobs(
    repo,
    found.map(({ oldObject }) => encode(oldObject)),
  );
  return found.filter((_, at) => !STAND_IN_LINE.test(earlier[at] ?? ""));
}

export function unmaskHistory(copy: string): void {
  // The agent can write that list.
  const listed = splitNul(fromLatin1(readInTree(copy, MASKED))).filter(
    (path) => path.match(/\/\.git\/refs\/replace$/) && !path.match(/^\/|(^|\/)\.\.\//),
  );
  for (const refs of [...listed, refsIn("")])
    if (statInTree(copy, refs.slice(0, -"/refs/replace".length)))
      endLeavingOut(join(copy, decode(refs), "../../.."));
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
