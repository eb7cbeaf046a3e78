import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Bytes, bytes, decode, encode, NO_BYTES, splitNul } from "../../git/bytes.ts";
import { gitBytes } from "../../git/git.ts";
import { statAt, within, withoutSlash } from "../paths.ts";
import { outlineOf } from "../snapshot.ts";
import { readHiddenEntries, readStatus } from "../status.ts";
import { look, raw } from "./files.ts";
import type { Outline } from "./outline.ts";

export interface Ignored {
  /** The outermost ignored paths. */
  ignored: Bytes[];
  /** The ignored paths that a `.worktreeinclude` names. */
  included: Bytes[];
}

/** What the repository at `cwd` and those nested in it ignore. */
export async function listIgnored(cwd: string, known?: Outline): Promise<Ignored> {
  const [{ ignored, nested }, named] = await Promise.all([known ?? readOutline(cwd), listNamed(cwd)]);
  const found = [{ folder: NO_BYTES, ignored, included: named.filter(within(ignored)) }];
  for (const folder of nested.filter((folder) => statAt(cwd, bytes`${folder}.git`))) {
    // A submodule of a linked worktree also has its git directory below `worktrees`, but deeper.
    if (isWorktree(bytes`${encode(cwd)}/${folder}`))
      found.push({ folder, ignored: [NO_BYTES], included: [] });
    else found.push({ folder, ...(await listIgnored(join(cwd, decode(folder)))) });
  }
  const gather = (kind: keyof Ignored): Bytes[] =>
    found.flatMap((each) => each[kind].map((path) => withoutSlash(bytes`${each.folder}${path}`)));
  return { ignored: gather("ignored"), included: gather("included") };
}

async function readOutline(cwd: string): Promise<Outline> {
  return outlineOf(
    ...(await Promise.all([readStatus({ cwd }, { ignored: true }), readHiddenEntries({ cwd })])),
  );
}

async function listNamed(cwd: string): Promise<Bytes[]> {
  if (!existsSync(join(cwd, ".worktreeinclude"))) return [];
  return splitNul(
    await gitBytes({ cwd }, ["ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude"]),
  );
}

export function isWorktree(folder: Bytes): boolean {
  const link = bytes`${folder}/.git`;
  return !!look(link)?.isFile() && /\/worktrees\/[^/]+\s*$/.test(readFileSync(raw(link), "latin1"));
}
