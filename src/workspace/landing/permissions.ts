// Git knows only whether a file is executable, and a private file must stay private.
import { chmodSync } from "node:fs";
import { type Bytes, bytes, encode, onDisk } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import { ABSENT, describeChange } from "../changes.ts";
import { parentsOf, statAt } from "../paths.ts";
import type { Landing } from "./plan-landing.ts";
import { stagingFolder } from "./staging.ts";

/** Gives each staged file the permissions of the one that it replaces, or is renamed from. */
export async function keepPermissions(repo: Repo, { before, after, entries }: Landing): Promise<void> {
  const [root, staging] = [repo.cwd, stagingFolder(repo.cwd)];
  const mayRename =
    entries.some(({ mode }) => mode === ABSENT) && entries.some(({ oldMode }) => oldMode === ABSENT);
  const { files } = mayRename ? await describeChange(repo, before.tree, after) : { files: [] };
  const sources = new Map(
    files.flatMap(({ path, from }) => (from ? [[encode(path), encode(from)] as const] : [])),
  );
  for (const { path } of entries) {
    const source = sources.get(path) ?? path;
    const incoming = statAt(staging, bytes`new/${path}`);
    const old = incoming?.isFile() ? statAt(root, source) : undefined;
    if (!incoming || !old?.isFile()) continue;
    const runnable = incoming.mode & 0o100;
    const run = runnable === (old.mode & 0o100) ? old.mode & 0o111 : runnable && (old.mode & 0o444) >> 2;
    const mode = ((old.mode & 0o666) | run) & openedBy(root, source, path);
    if (mode !== (incoming.mode & 0o777)) chmodSync(onDisk(staging, bytes`new/${path}`), mode);
  }
}

/** The permissions that count inside the folders which a file leaves. */
function openedBy(root: string, from: Bytes, to: Bytes): number {
  const left = from === to ? [] : parentsOf(from).filter((folder) => !to.startsWith(bytes`${folder}/`));
  const enters = left.reduce((bits, folder) => bits & (statAt(root, folder)?.mode ?? 0o777), 0o011);
  return 0o700 | (enters * 7);
}
