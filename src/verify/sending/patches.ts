// A change as text for a reviewer. What is text goes by the bytes, never by attributes, which a change can set.
import { isUtf8 } from "node:buffer";
import { type Bytes, decode, encode, toBuffer } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import type { FileChange } from "../../workspace/change-types.ts";
import { ABSENT, changedEntries, describeChange, textDiff } from "../../workspace/changes.ts";
import { editTree, oldEntry, type TreeEntry, writeBlob } from "../../workspace/edit-tree.ts";
import { fromUtf16 } from "../../workspace/hide-secrets.ts";
import { SUBMODULE_MODE } from "../../workspace/snapshot.ts";
import { isCode } from "../proof/file-kinds.ts";
import { eachBlob } from "./blobs.ts";
import { withoutSecrets } from "./hide-values.ts";
import { isLockFile, summariseLockPatch } from "./lock-files.ts";

/** Anything larger is taken for binary, unless it is named like code. */
const MAX_READ_BYTES = 64 * 1024 ** 2;

/** No compiled program or archive has so few. */
const STRAY_ZEROS = 4;

export interface Patch {
  file: FileChange;
  text: string;
  /** Its new content is binary, so the text only names it. */
  binary: boolean;
  /** A value in it is hidden. */
  hidden: boolean;
}

/** `isUnshown` picks the deleted files that are only named. */
export async function readablePatches(
  repo: Repo,
  {
    from,
    to,
    keys,
    isUnshown,
  }: { from: string; to: string; keys: string[]; isUnshown(path: string): boolean },
): Promise<Patch[]> {
  const entries = await changedEntries(repo, from, to);
  const isFile = ({ mode }: TreeEntry): boolean => mode !== ABSENT && mode !== SUBMODULE_MODE;
  const before = entries.map(oldEntry).filter(isFile);
  const after = entries.filter(isFile);
  const { texts, hidden } = await readTexts(repo, [...before, ...after], keys);

  const [oldObjects, newObjects] = [objectsOf(before), objectsOf(after)];
  const deleted = new Set(entries.filter(({ mode }) => mode === ABSENT).map(({ path }) => path));
  const notes = new Map<string, Promise<string>>();
  const note = (words: string): Promise<string> =>
    notes.getOrInsertComputed(words, () => writeBlob(repo, encode(`(${words})\n`)));
  const shownAs = async ({ path, object }: TreeEntry, side: string): Promise<string> => {
    const moved = oldObjects.has(object) && newObjects.has(object);
    if (deleted.has(path) && !moved && isUnshown(decode(path))) return note("ignored by git, so not shown");
    return texts.get(object) ?? note(moved ? "binary data" : `${side} binary data`);
  };
  const shownTree = async (tree: string, files: TreeEntry[], side: string): Promise<string> => {
    const shown = await Promise.all(
      files.map(async (file) => ({ ...file, object: await shownAs(file, side) })),
    );
    return editTree(
      repo,
      tree,
      shown.filter(({ object }, at) => object !== files[at]?.object),
    );
  };
  const [left, right] = await Promise.all([shownTree(from, before, "old"), shownTree(to, after, "new")]);
  const [{ files }, diff] = await Promise.all([
    describeChange(repo, left, right),
    textDiff(repo, left, right),
  ]);

  const pathsWhere = (among: TreeEntry[], holds: (object: string) => boolean): Set<string> =>
    new Set(among.filter(({ object }) => holds(object)).map(({ path }) => decode(path)));
  const binaries = pathsWhere(after, (object) => !texts.has(object) && !oldObjects.has(object));
  const withHidden = pathsWhere([...before, ...after], (object) => hidden.has(object));
  const patches = splitByFile(diff);
  const shown = files.map((file, at) => ({ file, text: patches[at] as string }));
  const named = new Set(files.flatMap(({ path, from }) => [path, from]));
  for (const path of entries.map(({ path }) => decode(path)).filter((path) => !named.has(path))) {
    const text = `${JSON.stringify(path)} changed only in its encoding.\n`;
    shown.push({ file: { path, status: "modified" }, text });
  }
  return shown.map(({ file, text }) => ({
    file,
    text: isLockFile(file.path) ? summariseLockPatch(text) : text,
    binary: binaries.has(file.path),
    hidden: withHidden.has(file.path),
  }));
}

function objectsOf(files: TreeEntry[]): Set<string> {
  return new Set(files.map(({ object }) => object));
}

/** For each blob that is text, the blob that is shown in its place, which is mostly itself. */
async function readTexts(
  repo: Repo,
  files: TreeEntry[],
  keys: string[],
): Promise<{ texts: Map<string, string>; hidden: Set<string> }> {
  const code = objectsOf(files.filter(({ path, mode }) => isCode(decode(path), mode)));
  const [texts, hidden] = [new Map<string, string>(), new Set<string>()];
  const isRead = (object: string, size: number): boolean => size <= MAX_READ_BYTES || code.has(object);
  for await (const [object, content] of eachBlob(repo, objectsOf(files), isRead)) {
    const text = textOf(content, { namedLikeCode: code.has(object) });
    if (text === null) continue;
    const safe = withoutSecrets(text, keys);
    if (safe) hidden.add(object);
    const shown = safe ?? text;
    texts.set(object, shown === content ? object : await writeBlob(repo, shown));
  }
  return { texts, hidden };
}

/** Null for binary data. A zero byte in a comment does not make a program that. */
function textOf(content: Bytes, { namedLikeCode }: { namedLikeCode: boolean }): Bytes | null {
  const text = fromUtf16(content);
  if (!text.includes("\0")) return text;
  const zeros = text.length - text.replace(/\0+/g, "").length;
  const mayBeText = namedLikeCode
    ? zeros <= STRAY_ZEROS || isUtf8(toBuffer(text))
    : zeros * 100 < text.length && isUtf8(toBuffer(text));
  return mayBeText ? text.replace(/\0/g, "\\0") : null;
}

/** A file that became a link has two patches under one heading. */
function splitByFile(diff: string): string[] {
  const patches = diff.split(/(?<=\n)(?=diff --git )/);
  const byHeading = Map.groupBy(patches, (patch) => patch.slice(0, patch.indexOf("\n")));
  return Array.from(byHeading.values(), (parts) => parts.join(""));
}
