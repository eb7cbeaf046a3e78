// Few builds remove what they made of a deleted source, and an import that was overlooked would still find it.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Bytes, decode, splitNul } from "../../../git/bytes.ts";
import { git } from "../../../git/git.ts";
import { isBuildFolder } from "../../../workspace/environment/kinds.ts";
import { statInTree } from "../../../workspace/paths.ts";
import { deletedIn, type StaleCopy } from "./stale-copy.ts";

/** Each of these becomes files of its own name. */
const TRANSLATED = /\.([cm]?[jt]sx?|coffee|vue|svelte|s?css|less|py|pyx|java|kt|scala|erl)$/;
const TRANSLATION = /^(\.d)?\.([cm]?[jt]sx?|css|py|class|beam)(\.map)?$/;
export const TEMPLATE = /\.(in|cmake|tmpl|template)$/;
/** With more names than this, one look at all files is quicker. */
const MOST_NAMED = 100;
const NO_COMMITS = { accept: [128] };
const RECENT_COMMITS = 50;

/** The files that the copy's `tree` has lost, each with the time after which nothing was built from it. */
async function deletedSources(copy: StaleCopy, tree: string): Promise<Map<string, number>> {
  const deletions = ["-r", "-z", "--no-renames", "--diff-filter=D", "--name-only"];
  const history = async (): Promise<string> => {
    const input = await git(copy.repo, ["rev-list", `-${RECENT_COMMITS}`, "HEAD", "--"], NO_COMMITS);
    return git(copy.repo, ["diff-tree", "--stdin", "--format=/%ct", ...deletions], { input });
  };
  const [committed, uncommitted] = await Promise.all([
    history(),
    git(copy.repo, ["diff-tree", ...deletions, "HEAD", tree, "--"], NO_COMMITS),
  ]);
  const deleted = new Map<string, number>();
  let time = 0;
  for (const field of splitNul(committed).map((each) => each.replace(/^\n/, ""))) {
    if (field.startsWith("/")) time = (Number(field.slice(1)) + 1) * 1000;
    else if (!deleted.has(field) && !existsSync(join(copy.path, field))) deleted.set(field, time);
  }
  const lately = splitNul(uncommitted).filter((path) => !existsSync(join(copy.path, path)));
  for (const path of [...lately, ...deletedIn(copy).map(decode)]) deleted.set(path, Infinity);
  return deleted;
}

/** Those of the `built` files that came from a source which this change, or one before it, deleted. */
export async function orphansOf(copy: StaleCopy, built: Bytes[], tree: string): Promise<Bytes[]> {
  if (built.length === 0) return [];
  const [cwd, deleted] = [copy.path, await deletedSources(copy, tree)];
  const gone = Map.groupBy(deleted.keys(), stemOf);
  const sourcesOf = (output: string, among: Map<string, string[]>): string[] =>
    (among.get(stemOf(output)) ?? []).filter((source) => becomes(source, output));
  const suspects = built.filter((file) => {
    const path = decode(file);
    const isInBuild = path.split("/").some(isBuildFolder);
    return sourcesOf(path, gone).some(
      (source) =>
        (isInBuild || dirname(source) === dirname(path)) &&
        (statInTree(cwd, file)?.mtimeMs ?? 0) < (deleted.get(source) ?? 0),
    );
  });
  if (suspects.length === 0) return [];
  const stems = new Set(suspects.map((path) => stemOf(decode(path))));
  const named = [...stems].map((stem) => `*${stem.replace(/[*?[\\]/g, "\\$&")}.*`);
  const patterns = stems.size > MOST_NAMED ? ["*"] : named;
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ...patterns];
  const listed = splitNul(await git({ cwd }, list)).filter((path) => existsSync(join(cwd, path)));
  const staying = Map.groupBy(listed, stemOf);
  return suspects.filter((file) => {
    const path = decode(file);
    const nearness = (among: Map<string, string[]>): number =>
      Math.max(-1, ...sourcesOf(path, among).map((source) => sharedEnds(source, path)));
    return nearness(gone) > nearness(staying);
  });
}

/** By a copy, a template or a translation. */
function becomes(source: string, output: string): boolean {
  const [from, to] = [basename(source), basename(output)];
  if (to.includes(".") && (from === to || from.replace(TEMPLATE, "") === to)) return true;
  const stem = from.replace(/(\.d)?\.[^.]+$/, "");
  return TRANSLATED.test(from) && to.startsWith(stem) && TRANSLATION.test(to.slice(stem.length));
}

function stemOf(path: string): string {
  return basename(path).replace(/(?<=.)\..*/, "");
}

/** How many folders two paths have in common, from the top and from the file. A like depth breaks a tie. */
function sharedEnds(a: string, b: string): number {
  const [ours, theirs] = [dirname(a).split("/"), dirname(b).split("/")];
  const common = (other: string[], own: string[]): number => {
    const differs = own.findIndex((name, at) => name !== other[at]);
    return differs < 0 ? own.length : differs;
  };
  const depths = Math.abs(ours.length - theirs.length);
  return common(theirs, ours) + common(theirs.toReversed(), ours.toReversed()) + 1 / (2 + depths);
}
