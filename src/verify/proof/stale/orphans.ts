// Few builds remove what they made of a deleted source, and an import that was overlooked would still find it.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Bytes, decode, splitNul } from "../../../git/bytes.ts";
import { git } from "../../../git/git.ts";
import { isBuildFolder } from "../../../workspace/environment/kinds.ts";

/** Each of these becomes files of its own name. */
const TRANSLATED = /\.([cm]?[jt]sx?|coffee|vue|svelte|s?css|less|py|pyx|java|kt|scala|erl)$/;
const TRANSLATION = /^(\.d)?\.([cm]?[jt]sx?|css|py|class|beam)(\.map)?$/;
/** With more names than this, one look at all files is quicker. */
const MOST_NAMED = 100;

/** Those of the `built` files in the copy at `cwd` that came from the `deleted` ones. */
export async function orphansOf(cwd: string, built: Bytes[], deleted: string[]): Promise<Bytes[]> {
  const gone = Map.groupBy(
    deleted.filter((path) => TRANSLATED.test(path)),
    stemOf,
  );
  if (gone.size === 0) return [];
  const named = [...gone.keys()].map((stem) => `*${stem.replace(/[*?[\\]/g, "\\$&")}.*`);
  const patterns = gone.size > MOST_NAMED ? ["*"] : named;
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ...patterns];
  const sources = Map.groupBy(splitNul(await git({ cwd }, list)), stemOf);
  return built.filter((file) => {
    const path = decode(file);
    const stem = stemOf(path);
    const lost = gone.get(stem) ?? [];
    const isOutput =
      lost.some((source) => dirname(source) === dirname(path)) || path.split("/").some(isBuildFolder);
    if (lost.length === 0 || !isOutput || !TRANSLATION.test(basename(path).slice(stem.length))) return false;
    const nearness = (paths: string[]): number =>
      Math.max(-1, ...paths.map((source) => sharedEnds(source, path)));
    const staying = (sources.get(stem) ?? []).filter(
      (each) => TRANSLATED.test(each) && existsSync(join(cwd, each)),
    );
    return nearness(lost) > nearness(staying);
  });
}

/** `a.test.ts` and `a.test.d.ts.map` have the same. */
function stemOf(path: string): string {
  return basename(path).replace(/(\.d)?\.[^.]+$(?<!\.map)|(\.d)?\.[^.]+\.map$/, "");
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
