// What a reviewer may see of the project. Every diff, attached file and copy goes through here.
import { redactor } from "../../agents/credentials.ts";
import { encode, joinNul, splitNul } from "../../git/bytes.ts";
import type { Location } from "../../git/find-root.ts";
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { holdsKnownKey, isSecretName } from "../../text/secrets.ts";
import type { FileChange } from "../../workspace/change-types.ts";
import { describeChange, readableDiff } from "../../workspace/changes.ts";
import { mixTrees } from "../../workspace/edit-tree.ts";
import { parentsOf, statAt } from "../../workspace/paths.ts";
import { type LeftOut, REASONS } from "./left-out.ts";

export interface ChangeOptions {
  from: string;
  to: string;
  wanted?(path: string): boolean;
}

export interface FilteredChange {
  /** `from`, with the changes that may be sent. */
  tree: string;
  patches: { file: FileChange; text: string; binary: boolean }[];
  leftOut: LeftOut[];
}

/** The difference between two trees, without secret and ignored files. One stays barred under its new name. */
export async function filterChange(
  repo: Repo,
  { from, to, wanted = () => true }: ChangeOptions,
): Promise<FilteredChange> {
  const leftOut: LeftOut[] = [];
  const whole = await describeChange(repo, from, to);
  const changed = whole.files.filter((file) => pathsOf(file).some(wanted));
  const isIgnored = await findIgnored({ root: repo.cwd, inGit: true }, changed.flatMap(pathsOf));
  const allowed = changed.flatMap((file) => {
    const reason = barred(pathsOf(file), isIgnored);
    if (reason) leftOut.push({ path: file.path, reason });
    return reason ? [] : pathsOf(file).filter(wanted);
  });
  if (allowed.length === 0) return { tree: from, patches: [], leftOut };

  // The diff is made without the other paths, since a rename would show what they hold.
  const named = await mixTrees(repo, from, to, allowed);
  const [{ files, lines }, diff] = await Promise.all([
    named === to ? whole : describeChange(repo, from, named),
    readableDiff(repo, from, named),
  ]);
  const texts = splitByFile(diff);
  const patches = files.flatMap((file, at) => {
    const text = texts[at] as string;
    if (!holdsSecret(text)) return [{ file, text, binary: !lines[at] }];
    leftOut.push({ path: file.path, reason: "secret" });
    return [];
  });
  const kept = patches.flatMap(({ file }) => pathsOf(file));
  const tree = patches.length === files.length ? named : await mixTrees(repo, from, named, kept);
  return { tree, patches, leftOut };
}

export function pathsOf({ path, from }: FileChange): string[] {
  return from ? [path, from] : [path];
}

export function leftOutNotes(leftOut: LeftOut[]): string[] {
  return Array.from(
    Map.groupBy(leftOut, ({ reason }) => reason),
    ([reason, items]) =>
      `Left out, as ${REASONS[reason]}: ${listSome([...new Set(items.map(({ path }) => showPath(path)))], 20)}`,
  );
}

export function barred(paths: string[], isIgnored: (path: string) => boolean): LeftOut["reason"] | null {
  if (paths.some(isSecretName)) return "secret";
  return paths.some(isIgnored) ? "ignored" : null;
}

/** A file that became a link has two patches under one heading. */
function splitByFile(diff: string): string[] {
  const patches = diff.split(/(?<=\n)(?=diff --git )/);
  const byHeading = Map.groupBy(patches, (patch) => patch.slice(0, patch.indexOf("\n")));
  return Array.from(byHeading.values(), (parts) => parts.join(""));
}

/** Goes by the ignore rules alone, so a file that was added by force counts too. */
export async function findIgnored(
  { root, inGit }: Pick<Location, "root" | "inGit">,
  paths: string[],
): Promise<(path: string) => boolean> {
  // Git refuses to judge a path behind a link, and reads a leading colon as magic.
  const judged = paths
    .filter((path) => !parentsOf(encode(path)).some((parent) => statAt(root, parent)?.isSymbolicLink()))
    .map((path) => `./${path}`);
  const args = ["check-ignore", "--no-index", "-z", "--stdin"];
  const listed =
    inGit && judged.length > 0 ? await git({ cwd: root }, args, { input: joinNul(judged), accept: [1] }) : "";
  const ignored = new Set(splitNul(listed));
  return (path) => ignored.has(`./${path}`) || path.split("/").includes(".git");
}

/** A well-known kind of key, or the very key that one of the agents uses. */
export function holdsSecret(text: string): boolean {
  return holdsKnownKey(text) || redactor()(text) !== text;
}
