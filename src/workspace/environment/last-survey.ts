// What the last survey of a checkout made of its ignored folders. Each file is still looked at, but a folder in which
// all are as they were is not listed and judged again.
import type { Stats } from "node:fs";
import { version } from "../../../package.json";
import { type Bytes, bytes, fromLatin1, latin1 } from "../../git/bytes.ts";
import { writeCache } from "../../store/files.ts";
import { packTable, readTable } from "../../store/table.ts";
import { findingsFile, hashOf, inSteps, lookIfPossible, sourceStampOf } from "./files.ts";
import { Kind, ZONES, type Zone } from "./kinds.ts";

export interface Entry {
  /** Its place in a copy. */
  path: Bytes;
  /** Where it is read from. */
  source: Bytes;
  stats: Stats;
  stamp: number;
  /** The text of a link. */
  link?: Bytes;
  zone: Zone;
  kind: Kind;
  forAgent: boolean;
  /** Whether it is known to need no search for the checkout's path. */
  isPlain?: boolean;
  /** For a folder whose entries follow from their stamps alone: the zone that it lies in, and how many are below it. */
  lasting?: { outer: Zone; below: number };
}

export interface LastSurvey {
  /** The folder and all below it, if none has changed. */
  unchanged(path: Bytes, outer: Zone): Entry[] | undefined;
  /** Keeps these for the next survey. */
  replace(entries: Entry[]): void;
}

const COLUMNS = 6;

/** Looks at the files at once. The function that it returns takes the paths that a `.worktreeinclude` names. */
export async function recheckLastSurvey(
  root: Bytes,
  signal: AbortSignal,
): Promise<(included: Bytes[]) => LastSurvey> {
  const file = findingsFile(root, "survey");
  const { texts, numbers } = readTable(file) ?? { texts: [], numbers: new Float64Array() };
  const count = texts.length / 2;
  const entries: Entry[] = new Array(count);
  const folders = new Map<Bytes, number>();
  /** How many had changed before each one. */
  const changes = new Uint32Array(count + 1);
  const recheck = (name: string, row: number): void => {
    const path = fromLatin1(name);
    const source = bytes`${root}/${path}`;
    const stats = lookIfPossible(source);
    const at = row * COLUMNS;
    const stamp = numbers[at] as number;
    const isSame = !!stats && sourceStampOf(stats) === stamp;
    changes[row + 1] = (changes[row] as number) + (isSame ? 0 : 1);
    if (!isSame) return;
    const below = numbers[at + 5] as number;
    if (below >= 0) folders.set(path, row);
    entries[row] = {
      path,
      source,
      stats,
      stamp,
      link: texts[count + row] ? fromLatin1(texts[count + row] as string) : undefined,
      zone: ZONES[numbers[at + 1] as number] as Zone,
      kind: Kind.values[numbers[at + 2] as number] as Kind,
      forAgent: numbers[at + 3] === 1,
      lasting: below >= 0 ? { outer: ZONES[numbers[at + 4] as number] as Zone, below } : undefined,
    };
  };
  await inSteps(texts.slice(0, count), signal, recheck);

  return (included) => {
    const rules = hashOf([version, ...included].join("\0"));
    if (numbers.at(-1) !== rules) folders.clear();
    let reused = 0;
    const isReused = (folder: Entry): boolean => entries[folders.get(folder.path) ?? -1] === folder;
    return {
      unchanged(path, outer) {
        const row = folders.get(path) ?? -1;
        const lasting = entries[row]?.lasting;
        if (lasting?.outer !== outer) return undefined;
        const end = row + 1 + lasting.below;
        if (changes[end] !== changes[row]) return undefined;
        reused += end - row;
        return entries.slice(row, end);
      },
      replace(present) {
        if (reused === count && !present.some((entry) => entry.lasting && !isReused(entry))) return;
        writeCache(file, pack(inLastingFolders(present), rules));
      },
    };
  };
}

function inLastingFolders(entries: Entry[]): Entry[] {
  const folders: Entry[][] = [];
  for (let at = 0; at < entries.length; at++) {
    const below = entries[at]?.lasting?.below;
    if (below === undefined) continue;
    folders.push(entries.slice(at, at + 1 + below));
    at += below;
  }
  return folders.flat();
}

function pack(entries: Entry[], rules: number): Buffer {
  const texts = [
    entries.map(({ path }) => latin1(path)),
    entries.map(({ link }) => (link ? latin1(link) : "")),
  ].flat();
  const numbers: number[] = [];
  for (const { stamp, zone, kind, forAgent, lasting } of entries) {
    numbers.push(stamp, ZONES.indexOf(zone), Kind.values.indexOf(kind), Number(forAgent));
    numbers.push(lasting ? ZONES.indexOf(lasting.outer) : -1, lasting?.below ?? -1);
  }
  numbers.push(rules);
  return packTable({ texts, numbers });
}
