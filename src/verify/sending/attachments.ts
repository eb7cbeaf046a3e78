// Whole files for one prompt, as far as the filter allows them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { encode, splitNul } from "../../git/bytes.ts";
import type { Location } from "../../git/find-root.ts";
import { git } from "../../git/git.ts";
import { showPath } from "../../text/printable.ts";
import { decodeText } from "../../text/read-text.ts";
import { isSecretName } from "../../text/secrets.ts";
import { statInTree } from "../../workspace/paths.ts";
import { paragraphs, quoted } from "../review/prompts.ts";
import { matchBarred } from "./denied.ts";
import { findIgnored, hiddenNotes, leftOutNotes } from "./filter.ts";
import { hideSecrets } from "./hide-values.ts";
import { knownSecrets } from "./known-secrets.ts";
import type { LeftOut } from "./left-out.ts";
import { SIZE_LIMIT_KB } from "./left-out.ts";

const SIZE_LIMIT = SIZE_LIMIT_KB * 1000;

export interface Attachments {
  files: { path: string; text: string }[];
  /** The files in which a value is hidden. */
  hidden: string[];
  leftOut: LeftOut[];
  bytesFree: number;
}

export function noAttachments(): Attachments {
  return { files: [], hidden: [], leftOut: [], bytesFree: SIZE_LIMIT };
}

/** Adds whole files from the checkout, in order, as far as they fit. Links and deleted files have no text. */
export async function addFiles(attachments: Attachments, location: Location, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const [isIgnored, keys] = await Promise.all([
    findIgnored(location, paths),
    knownSecrets({ cwd: location.root }),
  ]);
  const whyBarred = matchBarred(location.root);
  for (const path of new Set(paths)) {
    const stats = statInTree(location.root, encode(path));
    if (!stats?.isFile()) continue;
    // Outside git any folder can be the top, ~/.ssh too.
    const isSecret = !location.inGit && isSecretName(join(location.root, path));
    const barred = isSecret ? "secret" : (whyBarred(path) ?? (isIgnored(path) ? "ignored" : null));
    const reason = barred ?? (stats.size > attachments.bytesFree ? "size" : null);
    if (reason) attachments.leftOut.push({ path, reason });
    else pack(attachments, path, textOf(readFileSync(join(location.root, path))), keys);
  }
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

export function attachmentsText({ files, hidden, leftOut }: Attachments): string {
  return paragraphs(
    ...files.map(({ path, text }) => `The file ${showPath(path)}:\n${quoted("file", text)}`),
    ...leftOutNotes(leftOut),
    ...hiddenNotes(hidden),
  );
}

function pack(attachments: Attachments, path: string, text: string | null, keys: string[]): void {
  if (text === null) return void attachments.leftOut.push({ path, reason: "binary" });
  const bytes = sizeOf(path, text);
  if (bytes > attachments.bytesFree) return void attachments.leftOut.push({ path, reason: "size" });
  const shown = hideSecrets(text, keys);
  if (shown !== text) attachments.hidden.push(path);
  attachments.bytesFree -= bytes;
  attachments.files.push({ path, text: shown });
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
