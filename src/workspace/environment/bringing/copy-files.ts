// Writes what a copy lacks: its folders first, then each file.
import { mkdirSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { type Bytes, bytePath, bytes, encode } from "../../../git/bytes.ts";
import { allFinished } from "../../all-finished.ts";
import { breather, defaultFolderMode, hasCode, look, raw, removeAll, stampOf } from "../files.ts";
import type { Entry } from "../last-survey.ts";
import type { LeftOut } from "../left-out.ts";
import { broughtFolder } from "../manifest.ts";
import type { Mover } from "../moving/move-file.ts";
import { type Destination, folderMode } from "./destination.ts";

const FILES_AT_ONCE = 16;
const FILES_FOR_A_THREAD = 2000;

/** Returns the files that are missing. None is below a file or a link that the copy's tree has in a folder's place. */
export async function makeFolders(lacking: Entry[], to: Destination, signal: AbortSignal): Promise<Entry[]> {
  const { manifest } = to;
  const copy = encode(to.path);
  const folders = new Map<Bytes, "new" | "old" | "blocked">([[bytes`.`, "old"]]);
  const reach = (path: Bytes, mode = 0o777): "new" | "old" | "blocked" => {
    const known = folders.get(path);
    if (known) return known;
    const [parent, folder] = [reach(bytePath.dirname(path)), bytes`${copy}/${path}`];
    const present = parent === "old" ? look(folder) : undefined;
    const state =
      parent === "blocked" || present?.isDirectory() === false ? "blocked" : present ? "old" : "new";
    if (state === "new") mkdirSync(raw(folder), folderMode(mode));
    if (state === "new" || (state === "old" && !manifest.has(path))) {
      // An old folder's present mode may be a job's doing.
      manifest.set(
        path,
        broughtFolder(state === "new" ? (look(folder)?.mode ?? 0) : defaultFolderMode(to.folder)),
      );
    }
    folders.set(path, state);
    return state;
  };
  const missing: Entry[] = [];
  const breathe = breather(signal);
  for (const entry of lacking.filter(({ path }) => !manifest.has(path))) {
    const { path, stats } = entry;
    if (stats.isDirectory()) {
      await breathe();
      reach(path, stats.mode);
      continue;
    }
    const parent = reach(bytePath.dirname(path));
    if (parent === "new" || (parent === "old" && !look(bytes`${copy}/${path}`))) missing.push(entry);
  }
  return missing;
}

/** Returns those that could not be read. */
export async function copyFiles(
  files: Entry[],
  { path: copyPath, folder, manifest, holdsWork }: Destination,
  mover: Mover,
  { signal, onProgress }: { signal: AbortSignal; onProgress?(done: number, files: number): void },
): Promise<LeftOut<Bytes>[]> {
  const copy = encode(copyPath);
  const unreadable: LeftOut<Bytes>[] = [];
  // A job's own copy takes each file by a rename, which the thread does not do.
  const isShared = !holdsWork && files.length >= FILES_FOR_A_THREAD;
  const elsewhere = isShared ? files.slice(files.length >> 1).filter(mover.isSimple) : [];
  const given = new Set(elsewhere);
  const here = files.filter((entry) => !given.has(entry));
  const breathe = breather(signal);
  let done = 0;
  const work = async (queue: Iterable<Entry>, worker: number): Promise<void> => {
    const draft = holdsWork ? encode(join(folder, `draft-${worker}`)) : null;
    if (draft) removeAll(draft);
    for (const entry of queue) {
      await breathe();
      // The thread goes at about the same pace.
      onProgress?.(Math.min(done++ / here.length, 1) * files.length, files.length);
      const { path, link } = entry;
      const target = bytes`${copy}/${path}`;
      try {
        if (link) symlinkSync(raw(link), raw(target));
        const outcome = link ? "same" : await mover.move(entry, draft ?? target);
        if (draft && !link && outcome !== "drop") renameSync(raw(draft), raw(target));
        const made = outcome !== "drop" && look(target);
        manifest.set(path, mover.record(entry, made ? stampOf(made) : 0, outcome === "moved"));
      } catch (error) {
        if (draft) removeAll(draft);
        if (hasCode(error, "EACCES", "EPERM")) unreadable.push({ path, why: "unreadable" });
        else if (!hasCode(error, "ENOENT", "EISDIR", "EEXIST")) throw error;
      }
    }
  };
  const moveAll = (queue: Iterable<Entry>) =>
    allFinished(Array.from({ length: FILES_AT_ONCE }, (_, worker) => work(queue, worker)));
  const [stamps] = await allFinished([
    elsewhere.length > 0 ? mover.copyOnThread(elsewhere, signal) : [],
    moveAll(here.values()),
  ]);
  for (const [at, entry] of elsewhere.entries()) {
    const stamp = stamps[at];
    if (stamp) manifest.set(entry.path, mover.record(entry, stamp));
  }
  await moveAll(elsewhere.filter((_, at) => !stamps[at]).values());
  return unreadable;
}
