// Brings a copy's ignored files up to date with the checkout's. Agents' copies and proving copies both use it.
import { chmodSync, mkdirSync, renameSync, rmdirSync, symlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { type Bytes, bytePath, bytes, decode, encode, latin1 } from "../../git/bytes.ts";
import { allFinished } from "../all-finished.ts";
import { realPath } from "../move-path.ts";
import { isInside, statInTree } from "../paths.ts";
import { canClone, cloneFolders } from "./clone-folders.ts";
import { type DependencyStamps, stampDependencies } from "./dependency-stamps.ts";
import {
  breather,
  defaultFolderMode,
  hasCode,
  isSettled,
  look,
  lookIfPossible,
  raw,
  removeAll,
  stampOf,
} from "./files.ts";
import { type Supply, takeIn } from "./hand-over.ts";
import type { Entry } from "./last-survey.ts";
import type { LeftOut } from "./left-out.ts";
import {
  type Brought,
  broughtFolder,
  hasLostNothing,
  type Manifest,
  noteContents,
  saveManifest,
} from "./manifest.ts";
import { fileMover, type Mover } from "./moving/move-file.ts";
import type { Outline } from "./outline.ts";
import { keptRustcCaches, rustcCachesAmong } from "./rustc-cache.ts";
import type { Survey } from "./survey.ts";

/** The checkout's ignored files, as a copy got them. */
export interface Environment {
  leftOut: LeftOut[];
  /** The files of data and secrets that agents do not get, relative to the top. */
  proofOnly: string[];
  /** For a proof: where the checkout's builds keep rustc's incremental cache. */
  rustcCaches: Bytes[];
  /** Changes when the checkout's environment does, but for its caches and logs. */
  readonly fingerprint: string;
  dependencies(): DependencyStamps;
  /** Whether each file that was brought just now is known to have been the same at that time. */
  isAsOf(time: number): boolean;
}

export interface BringOptions {
  audience: "agent" | "proof";
  /** If git has only just listed it. */
  outline?: Outline;
  /** Files out of another copy, to start from. It is called early, and awaited late. */
  supply?(): Promise<Supply | null>;
  /** Awaited before that many bytes are written. */
  makeRoom?(bytes: number): Promise<void>;
  onProgress?(done: number, files: number): void;
}

export interface Destination {
  path: string;
  /** Where its manifest is kept. */
  folder: string;
  /** What the copy got before. It is updated, and saved. */
  manifest: Manifest;
  /** A job's own files are among those that were brought, so no crash may leave one that could pass for the job's. */
  holdsWork: boolean;
  /** Paths that are not to be touched, whatever the checkout has. */
  isJobs?(path: Bytes): boolean;
}

const FILES_AT_ONCE = 16;
const FILES_FOR_A_THREAD = 2000;
const FILES_TO_LOOK_AT_AGAIN = 2000;
/** With fewer, starting a program for the folder takes longer than cloning each file. */
const FILES_TO_CLONE_WHOLE = 200;

type Task = Omit<BringOptions, "supply"> & { supply: Supply | null; signal: AbortSignal };

/** Whatever else is in the copy stays: its tracked files, and what a job has made, changed or deleted. */
export async function bringEnvironment(survey: Survey, to: Destination, task: Task): Promise<Environment> {
  const { manifest, folder, isJobs = () => false } = to;
  const { audience, supply, signal } = task;
  const copy = encode(to.path);
  const rustcCaches = audience === "proof" ? rustcCachesAmong(survey.entries) : [];
  const wanted = survey.entries
    .filter(({ forAgent, path }) => (forAgent || audience === "proof") && !isJobs(path))
    .concat(keptRustcCaches(folder, rustcCaches));
  const mover = fileMover(survey, copy, { forProof: audience === "proof" });
  const receive = (arriving: Supply): void =>
    takeIn(arriving, copy, {
      manifest,
      accepts: (path) => !isJobs(path),
      beforeMoving: () => to.holdsWork && saveManifest(folder, manifest),
    });

  let lacking: Entry[] | undefined;
  let unreadable: LeftOut<Bytes>[];
  const clones = encode(join(folder, "clones"));
  try {
    if (supply) receive(supply);
    lacking = removeOutdated(to, wanted, mover);
    const sample = lacking.length >= FILES_TO_CLONE_WHOLE && lacking.find(({ stats }) => stats.isFile());
    const isCloned = !!sample && canClone(sample.source, folder);
    mover.expect(lacking.length, isCloned);
    await task.makeRoom?.(isCloned ? 0 : lacking.reduce((sum, { stats }) => sum + stats.size, 0));
    if (isCloned) {
      removeAll(clones);
      const folders = wholeFolders(lacking, to);
      if (folders.size > 0) receive(await cloneFolders(folders, clones, { mover, signal }));
    }
    unreadable = await copyFiles(await makeFolders(lacking, to, signal), to, mover, task);
    const touched = lacking.map(({ path, stats }) => (stats.isDirectory() ? path : bytePath.dirname(path)));
    if (!to.holdsWork) noteContents(manifest, copy, new Set(touched));
  } finally {
    if (supply || lacking?.length !== 0 || !hasLostNothing(manifest)) saveManifest(folder, manifest);
    removeAll(clones);
  }
  mover.saveFindings();

  const withheld = survey.entries.filter(({ forAgent }) => !forAgent);
  const leftOut = [...survey.leftOut, ...unreadable, ...(audience === "agent" ? outermost(withheld) : [])];
  return {
    leftOut: leftOut.map(({ path, why }) => ({ path: decode(path), why })),
    proofOnly: withheld.filter(({ stats }) => !stats.isDirectory()).map(({ path }) => decode(path)),
    rustcCaches,
    get fingerprint() {
      return fingerprintOf(survey);
    },
    dependencies: () => stampDependencies(survey),
    isAsOf: (time) =>
      lacking.length <= FILES_TO_LOOK_AT_AGAIN &&
      lacking.every(({ source }) => {
        const stats = lookIfPossible(source);
        return !!stats && isSettled(stats, time);
      }),
  };
}

/** Takes out what the checkout has changed or no longer has, unless the copy has changed it too. Returns what it lacks. */
function removeOutdated(
  { path: copy, manifest, isJobs }: Destination,
  wanted: Entry[],
  mover: Mover,
): Entry[] {
  const isCurrent = (entry: Entry, brought: Brought): boolean =>
    brought.kind === "folder" ? entry.stats.isDirectory() : mover.isCurrent(entry, brought);
  const [others, outdated]: [Entry[], Bytes[]] = [[], []];
  const [umask, givenMode] = [process.umask(), new Set<Bytes>()];
  const followMode = (entry: Entry, { stamp: had }: Brought): void => {
    const mode = folderMode(entry.stats.mode) & ~umask;
    if ((had & 0o777) === mode) return;
    const present = statInTree(copy, entry.path);
    // Another mode than we gave it is the job's doing.
    if (!present?.isDirectory() || (present.mode ^ had) & 0o777) return;
    chmodSync(raw(bytes`${encode(copy)}/${entry.path}`), (had & 0o7000) | mode);
    manifest.set(entry.path, broughtFolder((had & ~0o777) | mode));
    givenMode.add(entry.path);
    others.push(entry);
  };
  let listed = 0;
  for (const entry of wanted) {
    const brought = manifest.get(entry.path);
    if (brought) listed++;
    if (brought && isCurrent(entry, brought)) {
      if (brought.kind === "folder") followMode(entry, brought);
      continue;
    }
    others.push(entry);
    if (brought) outdated.push(entry.path);
  }
  if (listed < manifest.size) {
    const paths = new Set(wanted.map(({ path }) => path));
    for (const path of manifest.keys()) if (!paths.has(path) && !isJobs?.(path)) outdated.push(path);
  }
  for (const path of outdated.sort((a, b) => b.length - a.length)) {
    const [brought, present] = [manifest.get(path), statInTree(copy, path)];
    const target = raw(bytes`${encode(copy)}/${path}`);
    if (present && brought?.kind === "folder") {
      try {
        rmdirSync(target);
      } catch (error) {
        if (!hasCode(error, "ENOTEMPTY", "ENOTDIR", "EACCES")) throw error;
      }
    } else if (present && stampOf(present) === brought?.stamp) unlinkSync(target);
    else if (present) continue;
    manifest.delete(path);
  }
  return others.filter(({ path }) => !manifest.has(path) || givenMode.has(path));
}

/** We must be able to fill and empty it. */
function folderMode(inCheckout: number): number {
  return (inCheckout & 0o777) | 0o700;
}

/** The large folders that the copy lacks altogether, each with what is wanted in it. */
function wholeFolders(lacking: Entry[], { path: copy, folder }: Destination): Map<Entry, Entry[]> {
  const [contents, tops] = [new Map<Entry, Entry[]>(), new Map<Bytes, Entry>()];
  const ours = encode(realPath(folder));
  for (const entry of lacking) {
    const { path, source, stats } = entry;
    const top = tops.get(bytePath.dirname(path));
    if (top) contents.get(top)?.push(entry);
    if (!stats.isDirectory() || (!top && (statInTree(copy, path) || isInside(source, ours)))) continue;
    tops.set(path, top ?? entry);
    if (!top) contents.set(entry, []);
  }
  return new Map([...contents].filter(([, inner]) => inner.length >= FILES_TO_CLONE_WHOLE));
}

/** Returns the files that are missing. None is below a file or a link that the copy's tree has in a folder's place. */
async function makeFolders(lacking: Entry[], to: Destination, signal: AbortSignal): Promise<Entry[]> {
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
async function copyFiles(
  files: Entry[],
  { path: copyPath, folder, manifest, holdsWork }: Destination,
  mover: Mover,
  { signal, onProgress }: Task,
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

function outermost(withheld: Entry[]): LeftOut<Bytes>[] {
  const paths = new Set(withheld.map(({ path }) => path));
  return withheld
    .filter(({ path }) => !paths.has(bytePath.dirname(path)))
    .map(({ path, stats }) => ({
      path: stats.isDirectory() ? bytes`${path}/` : path,
      why: "for the proof only",
    }));
}

function fingerprintOf({ entries }: Survey): string {
  const lines: string[] = [];
  for (const { path, stats, stamp, link, kind } of entries) {
    if (stats.isDirectory() || kind === "cache" || kind === "log") continue;
    lines.push(latin1(path), link ? latin1(link) : String(stamp));
  }
  return Bun.CryptoHasher.hash("sha256", lines.join("\0"), "hex");
}
