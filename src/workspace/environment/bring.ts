// Brings a copy's ignored files up to date with the checkout's. Agents' copies and proving copies both use it.
import { mkdirSync, rmdirSync, symlinkSync, unlinkSync } from "node:fs";
import { type Bytes, bytePath, bytes, decode, encode, latin1 } from "../../git/bytes.ts";
import { allFinished } from "../all-finished.ts";
import { statInTree } from "../paths.ts";
import { breather, hasCode, look, raw, stampOf } from "./files.ts";
import type { LeftOut } from "./left-out.ts";
import type { Manifest } from "./manifest.ts";
import { fileMover, isSettled } from "./move-file.ts";
import type { Entry, Survey } from "./survey.ts";

/** The checkout's ignored files, as a copy got them. */
export interface Environment {
  leftOut: LeftOut[];
  /** The files of data and secrets that agents do not get, relative to the top. */
  proofOnly: string[];
  /** Changes when the checkout's environment does, but for its caches and logs. */
  fingerprint: string;
}

export interface BringOptions {
  audience: "agent" | "proof";
  /** What the copy got before. It is updated. */
  manifest: Manifest;
  signal: AbortSignal;
}

const FILES_AT_ONCE = 16;

/** Whatever else is in the copy stays: its tracked files, and what a job has made, changed or deleted. */
export async function bringEnvironment(
  survey: Survey,
  copyPath: string,
  { audience, manifest, signal }: BringOptions,
): Promise<Environment> {
  const copy = encode(copyPath);
  const wanted = survey.entries.filter(({ forAgent }) => forAgent || audience === "proof");
  const mover = fileMover(survey, copy);
  const originOf = ({ link, stats }: Entry): string =>
    link ? latin1(link) : `${stampOf(stats)}${mover.key}`;
  removeOutdated(copyPath, manifest, new Map(wanted.map((entry) => [entry.path, entry])), originOf);

  // Nothing is written below a file or a link that the copy's tree has in a folder's place.
  const folders = new Map([[bytes`.`, { isNew: false }]]);
  const missing: Entry[] = [];
  const breathe = breather(signal);
  for (const entry of wanted) {
    const { path, stats } = entry;
    const parent = folders.get(bytePath.dirname(path));
    if (!parent || (!stats.isDirectory() && manifest.has(path))) continue;
    const present = parent.isNew ? undefined : look(bytes`${copy}/${path}`);
    if (!stats.isDirectory()) {
      if (!present) missing.push(entry);
    } else if (!present || present.isDirectory()) {
      await breathe();
      if (!present) mkdirSync(raw(bytes`${copy}/${path}`), (stats.mode & 0o777) | 0o700);
      folders.set(path, { isNew: !present });
      manifest.set(path, {
        kind: "folder",
        from: "",
        stamp: String((present ?? look(bytes`${copy}/${path}`))?.mode),
      });
    }
  }

  const unreadable: LeftOut<Bytes>[] = [];
  const queue = missing.values();
  const work = async (): Promise<void> => {
    for (const entry of queue) {
      await breathe();
      const { path, link, kind } = entry;
      try {
        if (link) symlinkSync(raw(link), raw(bytes`${copy}/${path}`));
        const made = (link || (await mover.move(entry))) && look(bytes`${copy}/${path}`);
        const from = link || isSettled(entry, survey.startedAt) ? originOf(entry) : "";
        manifest.set(path, { kind, from, stamp: made ? stampOf(made) : "" });
      } catch (error) {
        if (hasCode(error, "EACCES", "EPERM")) unreadable.push({ path, why: "unreadable" });
        else if (!hasCode(error, "ENOENT", "EISDIR")) throw error;
      }
    }
  };
  await allFinished(Array.from({ length: FILES_AT_ONCE }, work));
  mover.saveFindings();

  const withheld = survey.entries.filter(({ forAgent }) => !forAgent);
  const leftOut = [...survey.leftOut, ...unreadable, ...(audience === "agent" ? outermost(withheld) : [])];
  return {
    leftOut: leftOut.map(({ path, why }) => ({ path: decode(path), why })),
    proofOnly: withheld.filter(({ stats }) => !stats.isDirectory()).map(({ path }) => decode(path)),
    fingerprint: fingerprintOf(survey),
  };
}

/** Takes out what the checkout has changed or no longer has, unless the copy has changed it too. */
function removeOutdated(
  copy: string,
  manifest: Manifest,
  wanted: Map<Bytes, Entry>,
  originOf: (entry: Entry) => string,
): void {
  const isCurrent = (path: Bytes, kind: string, from: string): boolean => {
    const entry = wanted.get(path);
    return !!entry && (entry.stats.isDirectory() ? kind === "folder" : from === originOf(entry));
  };
  const outdated = [...manifest].filter(([path, { kind, from }]) => !isCurrent(path, kind, from));
  for (const [path, { kind, stamp }] of outdated.sort(([a], [b]) => b.length - a.length)) {
    const present = statInTree(copy, path);
    const target = raw(bytes`${encode(copy)}/${path}`);
    if (present && kind === "folder") {
      try {
        rmdirSync(target);
      } catch (error) {
        if (!hasCode(error, "ENOTEMPTY", "ENOTDIR", "EACCES")) throw error;
      }
    } else if (present && stampOf(present) === stamp) unlinkSync(target);
    else if (present) continue;
    manifest.delete(path);
  }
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
  const hash = new Bun.CryptoHasher("sha256");
  for (const { path, stats, link, kind } of entries) {
    if (stats.isDirectory() || kind === "cache" || kind === "log") continue;
    // An install in any other project gives the files that pnpm and uv share a new change time.
    const identity = stats.nlink > 1 ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : stampOf(stats);
    hash.update(`${path}\0${link ?? identity}\0`);
  }
  return hash.digest("hex");
}
