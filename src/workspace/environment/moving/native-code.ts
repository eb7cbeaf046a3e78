// A path inside compiled code cannot grow, so it cannot simply be replaced.

import { type Bytes, bytePath, bytes, fromLatin1, latin1 } from "../../../git/bytes.ts";
import type { Moves } from "../../move-path.ts";
import { isInside } from "../../paths.ts";

const ELF = "\x7fELF";
const ARCHIVE = "!<arch>\n";
const MACH_O = ["\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"];
const SECTION = { dynamic: 6, noBits: 8, loadedFlag: 2 };
const DYNAMIC_TAG = { rpath: 15, runpath: 29 };
/** What `assert` and a stack trace print. */
const SOURCE_NAME = /^[^\0:]*\.(c|cc|cpp|cxx|h|hh|hpp|inc|m|mm|rs|go|s|swift|zig|pyx)\0/;

interface Section {
  type: number;
  loaded: boolean;
  link: number;
  bytes: Buffer;
}

const startsWith = (content: Buffer, magic: string): boolean =>
  content.toString("latin1", 0, magic.length) === magic;

export function isNativeCode(content: Buffer): boolean {
  return [ELF, ARCHIVE, ...MACH_O].some((magic) => startsWith(content, magic));
}

/** Whether the code may use one of the folders when it runs. Debug information does not count. */
export function usesFolders(content: Buffer, moves: Moves): boolean {
  return loadedParts(content).some((part) =>
    [...moves.keys()].map(latin1).some((folder) => {
      for (
        let at = part.indexOf(folder, 0, "latin1");
        at !== -1;
        at = part.indexOf(folder, at + 1, "latin1")
      ) {
        if (!SOURCE_NAME.test(part.toString("latin1", at, at + 1024))) return true;
      }
      return false;
    }),
  );
}

/** Makes the library search path of the file at `target` relative to it, in place, if there is room. */
export function repointLibraries(content: Buffer, target: Bytes, moves: Moves): boolean {
  const sections = sectionsOf(content) ?? [];
  const dynamic = sections.find(({ type }) => type === SECTION.dynamic);
  const strings = dynamic && sections[dynamic.link]?.bytes;
  if (!strings) return false;
  const repoint = (folder: Bytes): Bytes => {
    const [from, to] = [...moves].find(([from]) => isInside(from, folder)) ?? [];
    if (!from || !to) return folder;
    return bytes`$ORIGIN/${bytePath.relative(bytePath.dirname(target), bytes`${to}${folder.slice(from.length)}`)}`.replace(
      /\/$/,
      "",
    );
  };
  let changed = false;
  for (let at = 0; at + 16 <= dynamic.bytes.length; at += 16) {
    if (!Object.values(DYNAMIC_TAG).includes(dynamic.bytes.readUInt32LE(at))) continue;
    const start = dynamic.bytes.readUInt32LE(at + 8);
    const old = strings.toString("latin1", start, strings.indexOf(0, start));
    const fresh = fromLatin1(old).split(":").map(repoint).join(":");
    // CMake pads with colons a path that it will replace on install, and then insists on finding it unchanged.
    if (fresh === old || fresh.length > old.length || old.endsWith(":")) continue;
    // The tail stays, since the linker lets a symbol's name share it.
    strings.write(`${fresh}\0`, start, "latin1");
    changed = true;
  }
  return changed;
}

/** All of it, for a format that we cannot take apart. */
function loadedParts(content: Buffer): Buffer[] {
  if (!startsWith(content, ARCHIVE)) {
    return sectionsOf(content)?.flatMap(({ loaded, bytes }) => (loaded ? [bytes] : [])) ?? [content];
  }
  const members: Buffer[] = [];
  for (let at = ARCHIVE.length; at + 60 <= content.length; ) {
    const size = Number(content.toString("latin1", at + 48, at + 58));
    if (!(size >= 0)) return [content];
    members.push(content.subarray(at + 60, at + 60 + size));
    at += 60 + size + (size % 2);
  }
  return members.flatMap(loadedParts);
}

/** The sections of a 64-bit little-endian ELF file. */
function sectionsOf(content: Buffer): Section[] | null {
  if (!startsWith(content, `${ELF}\x02\x01`) || content.length < 64) return null;
  const long = (at: number): number => Number(content.readBigUInt64LE(at));
  const [table, count] = [long(40), content.readUInt16LE(60)];
  if (count === 0 || table + count * 64 > content.length) return null;
  return Array.from({ length: count }, (_, index) => {
    const at = table + index * 64;
    const [type, start] = [content.readUInt32LE(at + 4), long(at + 24)];
    return {
      type,
      loaded: (content.readUInt32LE(at + 8) & SECTION.loadedFlag) !== 0,
      link: content.readUInt32LE(at + 40),
      bytes: content.subarray(start, start + (type === SECTION.noBits ? 0 : long(at + 32))),
    };
  });
}
