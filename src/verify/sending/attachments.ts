// Files and changes for one prompt, as far as the filter allows them and they fit.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { encode, splitNul } from "../../git/bytes.ts";
import type { Location } from "../../git/find-root.ts";
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { showPath } from "../../text/printable.ts";
import { decodeText } from "../../text/read-text.ts";
import type { FileChange } from "../../workspace/change-types.ts";
import { mixTrees } from "../../workspace/edit-tree.ts";
import { parentsOf, statInTree } from "../../workspace/paths.ts";
import { paragraphs, quoted } from "../review/prompts.ts";
import type { ChangeOptions } from "./filter.ts";
import { barred, filterChange, findIgnored, holdsSecret, leftOutNotes, pathsOf } from "./filter.ts";
import type { LeftOut } from "./left-out.ts";
import { SIZE_LIMIT_KB } from "./left-out.ts";

const SIZE_LIMIT = SIZE_LIMIT_KB * 1000;

export interface Attachments {
  files: { path: string; text: string }[];
  changes: { path: string; text: string }[];
  /** The tree that the changes start from. */
  since?: string;
  leftOut: LeftOut[];
  bytesFree: number;
}

export function noAttachments(): Attachments {
  return { files: [], changes: [], leftOut: [], bytesFree: SIZE_LIMIT };
}

/** Adds whole files from the checkout, in order, as far as they fit. Links and deleted files have no text. */
export async function addFiles(attachments: Attachments, location: Location, paths: string[]): Promise<void> {
  const isIgnored = await findIgnored(location, paths);
  for (const path of new Set(paths)) {
    const stats = statInTree(location.root, encode(path));
    if (!stats?.isFile()) continue;
    // Outside git any folder can be the top, ~/.ssh too.
    const name = location.inGit ? path : join(location.root, path);
    const reason = barred([name], isIgnored) ?? (stats.size > attachments.bytesFree ? "size" : null);
    if (reason) attachments.leftOut.push({ path, reason });
    else pack(attachments, attachments.files, path, textOf(readFileSync(join(location.root, path))));
  }
}

/**
 * Adds the difference between two trees, file by file. Returns the tree that the next difference starts from:
 * `to`, without the changes that have to wait for the next prompt.
 */
export async function addChanges(
  attachments: Attachments,
  repo: Repo,
  options: ChangeOptions,
): Promise<string> {
  const { from, to } = options;
  const { patches, leftOut } = await filterChange(repo, options);
  attachments.leftOut.push(...leftOut);
  attachments.since = from;
  const files = patches.map(({ file }) => file);
  const waiting: string[] = [];
  // Keeping a file back would bring back its folder, and undo the sent file that took the folder's name.
  const written = new Set(files.filter(({ status }) => status !== "deleted").map(({ path }) => path));
  const canWait = (file: FileChange): boolean =>
    !pathsOf(file)
      .flatMap(parentsOf)
      .some((path) => written.has(path));
  for (const { file, text, binary } of patches) {
    const patch = binary ? null : text;
    const bytes = patch === null ? 0 : sizeOf(file.path, patch);
    if (bytes > attachments.bytesFree && bytes <= SIZE_LIMIT && canWait(file)) {
      attachments.leftOut.push({ path: file.path, reason: "waiting" });
      waiting.push(...pathsOf(file));
    } else pack(attachments, attachments.changes, file.path, patch);
  }
  attachments.leftOut.sort((a, b) => a.path.localeCompare(b.path));
  return mixTrees(repo, to, from, waiting);
}

/** The files below these directories, for an agent that cannot look for itself. */
export async function filesBelow({ root, inGit }: Location, folders: string[]): Promise<string[]> {
  if (folders.length === 0) return [];
  if (!inGit) {
    return folders.flatMap((folder) =>
      [...new Bun.Glob("**").scanSync(join(root, folder))].sort().map((path) => join(folder, path)),
    );
  }
  const list = ["--literal-pathspecs", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"];
  return splitNul(await git({ cwd: root }, [...list, ...folders])).sort();
}

/** The attachments as part of a prompt. `heading` says what its diff is a diff of. */
export function attachmentsText(attachments: Attachments, heading = ""): string {
  const diff = attachments.changes.map(({ text }) => text).join("");
  return paragraphs(
    diff && `${heading}\n${quoted("diff", diff)}`,
    ...attachments.files.map(({ path, text }) => `The file ${showPath(path)}:\n${quoted("file", text)}`),
    ...leftOutNotes(attachments.leftOut),
  );
}

function pack(attachments: Attachments, into: Attachments["files"], path: string, text: string | null): void {
  if (text === null) return void attachments.leftOut.push({ path, reason: "binary" });
  const bytes = sizeOf(path, text);
  if (bytes > attachments.bytesFree) return void attachments.leftOut.push({ path, reason: "size" });
  if (holdsSecret(text)) return void attachments.leftOut.push({ path, reason: "secret" });
  attachments.bytesFree -= bytes;
  into.push({ path, text });
}

function sizeOf(path: string, text: string): number {
  return Buffer.byteLength(text) + Buffer.byteLength(path);
}

function textOf(bytes: Uint8Array): string | null {
  try {
    return decodeText(bytes, "The file");
  } catch {
    return null;
  }
}
