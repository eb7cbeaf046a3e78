// Copies one ignored file so that it works on the copy's files and not on the checkout's.
import { constants, readFileSync, utimesSync } from "node:fs";
import { copyFile, open, readFile } from "node:fs/promises";
import type { Bytes } from "../../../git/bytes.ts";
import {
  bytePath,
  bytes,
  decode,
  encode,
  fromLatin1,
  latin1,
  StoredBytes,
  toBuffer,
} from "../../../git/bytes.ts";
import * as s from "../../../schema.ts";
import { readJsonCache, writeCache } from "../../../store/files.ts";
import { packTable, readTable } from "../../../store/table.ts";
import type { Moves } from "../../move-path.ts";
import { bytesMover, mentionTest, spellingsOf } from "../../move-path.ts";
import { findingsFile, hashOf, isSettled, raw, realPath, stampOf } from "../files.ts";
import type { Entry } from "../last-survey.ts";
import type { Brought } from "../manifest.ts";
import type { Survey } from "../survey.ts";
import { onThread } from "../thread.ts";
import { type PlainFiles, writeNew } from "./copy-plain.ts";
import { isNativeCode, repointLibraries, usesFolders } from "./native-code.ts";
import { moveNinjaDeps, moveNinjaLog } from "./ninja.ts";
import { relocateText } from "./relocate-text.ts";

const SMALL_BYTES = 256 * 1024;
const MAX_READ_BYTES = 512 * 1024 ** 2;
/** Indexes of the headers that a build has read. It can make them again. */
const PATH_INDEX = /(^|\/)\.ninja_deps$|\.(gch|pch|pcm)$/;
const LIBRARY = /\.(so(\.\d+)*|dylib|node|pyd)$/;
/** Code that came from a registry, where `"/app"` is a route even if the checkout is /app. */
const PUBLISHED_CODE = /\/(?!\.|__editable__|direct_url)[^/]*\.([cm]?[jt]sx?|json|map|md|py|rb|php|go|html)$/;

/** Fewer files than this share of all are read sooner than the findings are. */
const WORTH_FINDINGS = 0.05;

export interface Mover {
  /** Whether the entry is as it was when it was brought, and would be moved in the same way. */
  isCurrent(entry: Entry, brought: Brought): boolean;
  /** The manifest's row for it, given the stamp of its copy. */
  record(entry: Entry, stamp: number, moved?: boolean): Brought;
  /** Whether a copy can have the file just as it is. */
  isPlain(entry: Entry): Promise<boolean>;
  /** Writes the file to `target`, unless it is better dropped and made again. */
  move(entry: Entry, target: Bytes): Promise<"same" | "moved" | "drop">;
  isSimple(entry: Entry): boolean;
  /** Returns the stamp of each one's copy, or 0 if it has yet to be moved. */
  copyOnThread(simple: Entry[], signal: AbortSignal): Promise<number[]>;
  /** Says how many files are about to be copied, and whether the disk can clone them. */
  expect(files: number, clones: boolean): void;
  saveFindings(): void;
}

export function fileMover(
  { twins, entries, startedAt }: Survey,
  copy: Bytes,
  { forProof }: { forProof: boolean },
): Mover {
  const root = twins.keys().next().value as Bytes;
  const [aliasesFile, plainFile] = [findingsFile(root, "aliases.json"), findingsFile(root, "plain")];
  const knownAliases = readJsonCache(aliasesFile, s.array(StoredBytes)) ?? [];
  const aliases = findAliases(root, knownAliases);
  if (String(aliases) !== String(knownAliases)) writeCache(aliasesFile, JSON.stringify(aliases));
  const moves: Moves = new Map([[root, copy]]);
  // A virtual environment behind a link names its real folder.
  for (const { path, source, zone } of twins.size > 1 ? entries : []) {
    if (zone === "dependencies" && twins.get(source) === path) moves.set(source, bytes`${copy}/${path}`);
  }
  for (const alias of aliases) moves.set(alias, copy);
  const key = hashOf([...moves.keys()].join("\0"));
  /** The stamps of the files that can be copied unread. */
  let plain = new Set<number>();
  /** How many of them the cache has, once it is read. */
  let known: number | undefined;
  let clones = false;
  const [mayMention, movePaths] = [mentionTest(moves), bytesMover(moves)];

  /** The content for the copy, `same`, or `drop`. */
  const moved = async (
    { path, source, stats, zone }: Entry,
    small?: Buffer,
  ): Promise<Buffer | "same" | "drop"> => {
    const name = decode(path);
    const content = small ?? (await readIfMovable(source, stats.size, PATH_INDEX.test(name)));
    if (content && name.endsWith(".ninja_log"))
      return moveNinjaLog(content, bytePath.dirname(source), movePaths);
    if (content && name.endsWith(".ninja_deps")) return moveNinjaDeps(content, movePaths) ?? "drop";
    if (!content || !mayMention(content)) return "same";
    const installed = zone === "dependencies";
    if (!content.includes(0)) {
      if (installed && bytePath.dirname(root) === bytes`/` && PUBLISHED_CODE.test(name)) return "same";
      const before = fromLatin1(content.toString("latin1"));
      const after = relocateText(before, movePaths);
      return after === before ? "same" : toBuffer(after);
    }
    if (path.endsWith(".pyc")) return isStaleBytecode(path, content, moves) ? "drop" : "same";
    if (PATH_INDEX.test(name)) return "drop";
    if (!isNativeCode(content) || !usesFolders(content, moves)) return "same";
    const repointed = repointLibraries(content, bytes`${copy}/${path}`, moves);
    const irreplaceable = installed || zone === "data" || (zone !== "toolBuild" && LIBRARY.test(name));
    if (!irreplaceable && usesFolders(content, moves)) return "drop";
    return repointed ? content : "same";
  };

  const notePlain = ({ stats, stamp }: Entry): void => void (isSettled(stats, startedAt) && plain.add(stamp));
  const contentOf = async (entry: Entry, small?: Buffer): Promise<Buffer | "same" | "drop"> => {
    if (entry.isPlain || plain.has(entry.stamp)) return "same";
    const content = await moved(entry, small);
    if (content === "same") notePlain(entry);
    return content;
  };
  // Output from the future would pass for newer than any edit.
  const timeFor = ({ stats }: Entry): number => Math.min(stats.mtimeMs, startedAt) / 1000;
  const keyHere = hashOf(`${key} ${copy}`);
  // A proof cannot afford to overlook the change time of a hard-linked file, and its copy is filled while the agent works.
  const origin = ({ link, stamp, stats }: Entry): number =>
    link ? hashOf(latin1(link)) : forProof && stats.nlink > 1 ? stampOf(stats) : stamp;

  return {
    isCurrent: (entry, { from, rules, moved }) =>
      from === origin(entry) && (!!entry.link || rules === (moved ? keyHere : key)),
    record: (entry, stamp, moved = false) => ({
      kind: entry.kind,
      from: entry.link || isSettled(entry.stats, startedAt) ? origin(entry) : 0,
      rules: moved ? keyHere : key,
      stamp,
      moved,
    }),
    isPlain: async (entry) =>
      entry.stats.mtimeMs <= startedAt && (await contentOf(entry).catch(() => "drop")) === "same",
    async move(entry, destination) {
      const { source, stats } = entry;
      // Writing what has been read anyway is quicker than a copy on another thread.
      const small = !clones && stats.size <= SMALL_BYTES ? readFileSync(raw(source)) : undefined;
      const [target, content] = [raw(destination), await contentOf(entry, small)];
      if (content === "drop") return content;
      const time = timeFor(entry);
      const whole = content === "same" ? small : content;
      if (whole) writeNew(destination, whole, stats.mode, time);
      else {
        await copyFile(raw(source), target, constants.COPYFILE_FICLONE);
        utimesSync(target, time, time);
      }
      return content === "same" ? content : "moved";
    },
    isSimple: ({ path, stats }) =>
      !clones && stats.isFile() && stats.size <= SMALL_BYTES && !path.includes(".ninja_"),
    async copyOnThread(simple, signal) {
      const files = simple.map((entry): PlainFiles["files"][0] => [
        entry.path,
        entry.source,
        entry.stats.mode,
        timeFor(entry),
      ]);
      const stamps = await onThread<number[]>(
        "copy",
        { copy, moves: [...moves], files } satisfies PlainFiles,
        signal,
      );
      for (const [at, entry] of simple.entries()) if (stamps[at]) notePlain(entry);
      return stamps;
    },
    expect(files, canClone) {
      clones = canClone;
      if (files <= entries.length * WORTH_FINDINGS) return;
      const earlier = readTable(plainFile)?.numbers;
      plain = new Set(earlier?.[0] === key ? earlier.subarray(1) : []);
      known = plain.size;
    },
    saveFindings() {
      if (known === undefined || plain.size === known) return;
      const present = entries.map(({ stamp }) => stamp).filter((stamp) => plain.has(stamp));
      writeCache(plainFile, packTable({ texts: [], numbers: [key, ...present] }));
    },
  };
}

/** They add up, since a build that one shell configured is copied for jobs from any other. */
function findAliases(root: Bytes, remembered: Bytes[]): Bytes[] {
  const candidates = new Set([...remembered, ...spellingsOf(decode(root)).map(encode)]);
  return [...candidates].filter((path) => path !== root && realPath(path) === root).sort();
}

/** Null for a large file that is neither text nor code, such as a database or an archive. */
async function readIfMovable(source: Bytes, size: number, always: boolean): Promise<Buffer | null> {
  if (size <= SMALL_BYTES) return readFileSync(raw(source));
  if (size > MAX_READ_BYTES) return null;
  await using file = await open(raw(source));
  const { buffer } = await file.read(Buffer.alloc(4096), 0, 4096, 0);
  return always || isNativeCode(buffer) || !buffer.includes(0) ? await readFile(raw(source)) : null;
}

/** Python corrects the name of a module's own source as it loads it. Pytest does not, and nobody corrects a constant. */
function isStaleBytecode(path: Bytes, content: Buffer, moves: Moves): boolean {
  const text = fromLatin1(content.toString("latin1"));
  const own = decode(path)
    .replace(/__pycache__\/([^./]+)\.[^/]*$/, "$1.py")
    .split("/")
    .slice(-2)
    .join("/");
  const isOwnName = (rest: Bytes): boolean =>
    decode(rest)
      .match(/^[^\0]*?\.py/)?.[0]
      .endsWith(own) ?? false;
  return [...moves.keys()].some((from) =>
    text
      .split(from)
      .slice(1)
      .some((rest) => path.includes("-pytest-") || !isOwnName(rest.slice(0, 1024))),
  );
}
