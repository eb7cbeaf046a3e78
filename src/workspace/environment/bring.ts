// Brings a copy's ignored files up to date with the checkout's. Agents' copies and proving copies both use it.
import { join } from "node:path";
import { type Bytes, bytePath, bytes, decode, encode, latin1 } from "../../git/bytes.ts";
import { copyFiles, makeFolders } from "./bringing/copy-files.ts";
import type { Destination } from "./bringing/destination.ts";
import { removeOutdated } from "./bringing/remove-outdated.ts";
import { canClone, cloneFolders, FILES_TO_CLONE_WHOLE, wholeFolders } from "./clone-folders.ts";
import { type DependencyStamps, stampDependencies } from "./dependency-stamps.ts";
import { isSettled, lookIfPossible, removeAll } from "./files.ts";
import { type Supply, takeIn } from "./hand-over.ts";
import type { Entry } from "./last-survey.ts";
import type { LeftOut } from "./left-out.ts";
import { hasLostNothing, noteContents, saveManifest } from "./manifest.ts";
import { fileMover } from "./moving/move-file.ts";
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

const FILES_TO_LOOK_AT_AGAIN = 2000;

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
  let fingerprint: string | undefined;
  return {
    leftOut: leftOut.map(({ path, why }) => ({ path: decode(path), why })),
    proofOnly: withheld.filter(({ stats }) => !stats.isDirectory()).map(({ path }) => decode(path)),
    rustcCaches,
    get fingerprint() {
      fingerprint ??= fingerprintOf(survey);
      return fingerprint;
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
