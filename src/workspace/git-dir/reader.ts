// An empty repository that borrows the objects of one in a copy. It does the work, so the agent's config is not read.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bytes, decode, joinLines } from "../../git/bytes.ts";
import { type GitPlace, git } from "../../git/git.ts";
import { findRepo } from "../../git/repo.ts";
import { OWN_GIT_DIR, readInTree } from "../look-through.ts";
import { privateIndex } from "../private-index.ts";
import { quote } from "./config.ts";
import { type CopyHistory, type Suspect, tipsOf } from "./suspects.ts";

export type Reader = GitPlace & Disposable & { isShallow: boolean };

export async function openReader({ gitDir, twin, refs }: Suspect, history: CopyHistory): Promise<Reader> {
  const { copy, checkout, kept } = history;
  const isSha256 = /objectformat\s*=\s*sha256/i.test(readInTree(copy, bytes`${gitDir}/config`));
  const idLength = tipsOf(refs)[0]?.length ?? (isSha256 ? 64 : 40);
  const lenders = [
    join(copy, decode(gitDir)),
    ...(kept[0]?.length === idLength ? await history.keptIn() : []),
    // A copy that lies idle gives up the files that it was brought.
    ...(twin && gitDir !== OWN_GIT_DIR ? [(await findRepo(join(checkout, decode(twin)))).commonDir] : []),
  ];
  using stack = new DisposableStack();
  const cwd = dirname(stack.use(privateIndex()).path);
  const own = join(cwd, ".git");
  await git({ cwd }, ["init", "-q", "--template=", `--object-format=${idLength === 64 ? "sha256" : "sha1"}`]);
  mkdirSync(join(own, "objects/info"), { recursive: true });
  const alternates = lenders.map((folder) => quote(join(folder, "objects")));
  writeFileSync(join(own, "objects/info/alternates"), joinLines(alternates));
  const shallow = readInTree(copy, bytes`${gitDir}/shallow`);
  if (shallow) writeFileSync(join(own, "shallow"), shallow);
  const held = stack.move();
  return { cwd, gitDir: own, isShallow: !!shallow, [Symbol.dispose]: () => held.dispose() };
}

/** The commits that `wanted` reaches and `known` does not. */
export function listNew(reader: Reader, wanted: string[], known: string[]): Promise<string[]> {
  return revList(reader, [], wanted, known);
}

/** The files of these commits that none of the `known` commits or trees has. History does not count. */
export function listNewFiles(reader: Reader, commits: string[], known: string[]): Promise<string[]> {
  const filesOnly = [
    "--objects",
    "--missing=allow-any",
    "--filter=object:type=blob",
    "--filter-provided-objects",
  ];
  const trees = (ids: string[]): string[] => ids.map((id) => `${id}^{tree}`);
  return revList(reader, filesOnly, trees(commits), trees(known));
}

export function without(objects: string[]): string {
  return joinLines(objects.map((object) => `^${object}`));
}

async function revList(
  reader: Reader,
  flags: string[],
  wanted: string[],
  known: string[],
): Promise<string[]> {
  if (wanted.length === 0) return [];
  const input = joinLines(wanted) + without(known);
  return (
    (await git(reader, ["rev-list", "--ignore-missing", ...flags, "--stdin"], { input })).match(/^\w+/gm) ??
    []
  );
}
