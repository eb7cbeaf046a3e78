import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decode, encode, git, splitNul } from "../../git/git.ts";
import { statAt, within, withoutSlash } from "../paths.ts";
import { SUBMODULE_MODE } from "../snapshot.ts";
import { readHiddenEntries, readStatus } from "../status.ts";
import { look, raw } from "./files.ts";

export interface Ignored {
  /** The outermost ignored paths. */
  ignored: string[];
  /** The ignored paths that a `.worktreeinclude` names. */
  included: string[];
}

/** What the repository at `cwd` and those nested in it ignore. */
export async function listIgnored(cwd: string): Promise<Ignored> {
  const [{ ignored, untracked }, hidden, named] = await Promise.all([
    readStatus({ cwd }, { ignored: true }),
    readHiddenEntries({ cwd }),
    listNamed(cwd),
  ]);
  const found = [{ folder: "", ignored, included: named.filter(within(ignored)) }];
  const folders = [
    ...untracked.filter((path) => path.endsWith("/")),
    ...hidden.filter(({ mode }) => mode === SUBMODULE_MODE).map(({ path }) => `${path}/`),
  ];
  for (const folder of folders.filter((folder) => statAt(cwd, `${folder}.git`))) {
    // A submodule of a linked worktree also has its git directory below `worktrees`, but deeper.
    if (isWorktree(`${encode(cwd)}/${folder}`)) found.push({ folder, ignored: [""], included: [] });
    else found.push({ folder, ...(await listIgnored(join(cwd, decode(folder)))) });
  }
  const gather = (kind: keyof Ignored): string[] =>
    found.flatMap((each) => each[kind].map((path) => withoutSlash(each.folder + path)));
  return { ignored: gather("ignored"), included: gather("included") };
}

async function listNamed(cwd: string): Promise<string[]> {
  if (!existsSync(join(cwd, ".worktreeinclude"))) return [];
  return splitNul(
    await git({ cwd }, ["ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude"]),
  );
}

export function isWorktree(folder: string): boolean {
  const link = `${folder}/.git`;
  return !!look(link)?.isFile() && /\/worktrees\/[^/]+\s*$/.test(readFileSync(raw(link), "latin1"));
}
