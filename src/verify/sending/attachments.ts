// Everything of the project that goes into a prompt passes through a attachments, which is where secrets stop.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { redactor } from "../../agents/credentials.ts";
import { encode, joinNul, splitNul } from "../../git/bytes.ts";
import type { Location } from "../../git/find-root.ts";
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { decodeText } from "../../text/read-text.ts";
import { holdsKnownKey, isSecretName } from "../../text/secrets.ts";
import { describeChange, type FileChange, readableDiff } from "../../workspace/changes.ts";
import { mixTrees } from "../../workspace/edit-tree.ts";
import { parentsOf, statAt, statInTree } from "../../workspace/paths.ts";
import { paragraphs, quoted } from "../review/prompts.ts";

export const SIZE_LIMIT_KB = 400;
const SIZE_LIMIT = SIZE_LIMIT_KB * 1000;

const REASONS = {
  ignored: "ignored by git",
  secret: "likely to hold a secret",
  binary: "not UTF-8 text",
  size: `over the limit of ${SIZE_LIMIT_KB} KB a turn`,
  waiting: `waiting for the next turn, since one holds ${SIZE_LIMIT_KB} KB`,
};

export interface LeftOut {
  path: string;
  reason: keyof typeof REASONS;
}

export interface Attachments {
  files: { path: string; text: string }[];
  changes: { path: string; text: string }[];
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

export interface ChangeOptions {
  from: string;
  to: string;
  wanted(path: string): boolean;
}

/**
 * Adds the difference between two trees, file by file. Returns the tree that the next difference starts from:
 * `to`, without the changes that have to wait for a attachments with more room.
 */
export async function addChanges(
  attachments: Attachments,
  repo: Repo,
  options: ChangeOptions,
): Promise<string> {
  const { from, to } = options;
  // The diff is made without the other paths, since a rename would show what they hold.
  const sendable = await mixTrees(repo, from, to, await sendablePaths(attachments, repo, options));
  const [{ files, lines }, diff] = await Promise.all([
    describeChange(repo, from, sendable),
    readableDiff(repo, from, sendable),
  ]);
  const patches = splitByFile(diff);
  const waiting: string[] = [];
  // Keeping a file back would bring back its folder, and undo the sent file that took the folder's name.
  const written = new Set(files.filter(({ status }) => status !== "deleted").map(({ path }) => path));
  const canWait = (file: FileChange): boolean =>
    !pathsOf(file)
      .flatMap(parentsOf)
      .some((path) => written.has(path));
  for (const [at, file] of files.entries()) {
    const patch = lines[at] ? (patches[at] as string) : null;
    const bytes = patch === null ? 0 : sizeOf(file.path, patch);
    if (bytes > attachments.bytesFree && bytes <= SIZE_LIMIT && canWait(file)) {
      attachments.leftOut.push({ path: file.path, reason: "waiting" });
      waiting.push(...pathsOf(file));
    } else pack(attachments, attachments.changes, file.path, patch);
  }
  attachments.leftOut.sort((a, b) => a.path.localeCompare(b.path));
  return mixTrees(repo, to, from, waiting);
}

/** A secret or ignored file stays barred under its new name. */
async function sendablePaths(
  attachments: Attachments,
  repo: Repo,
  { from, to, wanted }: ChangeOptions,
): Promise<string[]> {
  const files = (await describeChange(repo, from, to)).files.filter((file) => pathsOf(file).some(wanted));
  const isIgnored = await findIgnored({ root: repo.cwd, inGit: true }, files.flatMap(pathsOf));
  return files.flatMap((file) => {
    const reason = barred(pathsOf(file), isIgnored);
    if (reason) attachments.leftOut.push({ path: file.path, reason });
    return reason ? [] : pathsOf(file).filter(wanted);
  });
}

function pathsOf({ path, from }: FileChange): string[] {
  return from ? [path, from] : [path];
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

export function leftOutNotes(leftOut: LeftOut[]): string[] {
  return Array.from(
    Map.groupBy(leftOut, ({ reason }) => reason),
    ([reason, items]) =>
      `Left out, as ${REASONS[reason]}: ${listSome([...new Set(items.map(({ path }) => showPath(path)))], 20)}`,
  );
}

function barred(paths: string[], isIgnored: (path: string) => boolean): LeftOut["reason"] | null {
  if (paths.some(isSecretName)) return "secret";
  return paths.some(isIgnored) ? "ignored" : null;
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

/** A file that became a link has two patches under one heading. */
function splitByFile(diff: string): string[] {
  const patches = diff.split(/(?<=\n)(?=diff --git )/);
  const byHeading = Map.groupBy(patches, (patch) => patch.slice(0, patch.indexOf("\n")));
  return Array.from(byHeading.values(), (parts) => parts.join(""));
}

/** Goes by the ignore rules alone, so a file that was added by force counts too. */
async function findIgnored(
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
