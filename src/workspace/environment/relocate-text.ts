// Makes a text file that names the checkout name the copy.
import { basename, dirname } from "node:path";
import { decode, encode } from "../../git/git.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import { namesIn, realPath } from "./files.ts";

/** A folder's path in each of its spellings, and its twin in the copy. */
export type Moves = Map<string, string>;

const asUrl = (path: string): string => encodeURI(decode(path)).replace(/[#?]/g, encodeURIComponent);
const asJson = (path: string): string => JSON.stringify(path).slice(1, -1);
const hex = (letter: string): string => letter.charCodeAt(0).toString(16).padStart(4, "0");

/** The ways in which tools write a path down. */
const ESCAPES: ((path: string) => string)[] = [
  (path) => path,
  asUrl,
  (path) => encodeURIComponent(decode(path)).replaceAll("%2F", "/"),
  (path) => encodeURIComponent(decode(path)),
  asJson,
  (path) => asJson(path).replaceAll("/", "\\/"),
  (path) => asJson(decode(path)).replace(/[^ -~]/g, (letter) => `\\u${hex(letter)}`),
  (path) => path.replaceAll(" ", "\\ "),
  (path) => path.replace(/[ '"()&;$#]/g, "\\$&"),
  (path) => path.replace(/[ :$]/g, "$$$&"),
];

// A path starts after no part of another one; or after a flag such as -I, `file://`, `\n` or the shell's `:-`.
const START = String.raw`(?:(?<![\w.~+/*)}\]\x80-\xff-])|(?<=(?:^|[\s"'=,;])-[A-Za-z]{1,12}|//|\\/\\/|%2F%2F|%3A|\\[nt]|:-))`;
const END = String.raw`(?![\w~+@\x80-\xff-]|\.\w)`;
const MAX_SHEBANG = { portable: 127, linux: 255 };

export interface Relocator {
  /** False only if the content names no moved folder. */
  mayMention(content: Buffer): boolean;
  relocate(text: string): string;
}

export function relocator(moves: Moves): Relocator {
  const replacements = new Map<string, string>();
  for (const write of ESCAPES) {
    for (const [from, to] of moves) {
      if (!replacements.has(write(from))) replacements.set(write(from), write(to));
      // A neighbour such as "project copy" starts like the checkout, and stays as it is.
      for (const other of lookalikes(from)) replacements.set(write(other), write(other));
    }
  }
  const known = [...replacements.keys()].sort((a, b) => b.length - a.length).map(RegExp.escape);
  const lastNames = [...new Set([...moves.keys()].map((from) => basename(from)))];
  // A link among the parents gives more spellings, which only the file system can confirm.
  const unknown = String.raw`(?:/[\w.@+-]+){0,20}?/(?:${lastNames.map(RegExp.escape).join("|")})`;
  const patterns = [known.join("|"), unknown].map(
    (body) => new RegExp(`(?=[/%\\\\])${START}(?:${body})${END}`, "gm"),
  );
  const pattern = new RegExp(patterns.map(({ source }) => source).join("|"), "gm");
  const needles = [
    ...new Set(lastNames.flatMap((name) => ESCAPES.map((write) => write(`/${name}`).replace(/^\\/, "")))),
  ].map((needle) => Buffer.from(needle, "latin1"));

  const twinOf = (path: string): string => {
    if (!replacements.has(path)) replacements.set(path, moves.get(realPath(path) ?? "") ?? path);
    return replacements.get(path) as string;
  };
  const replace = (text: string): string =>
    text.replace(pattern, (path, at: number) => {
      const twin = twinOf(path);
      return twin !== path && moves.has(path) && text.endsWith("file://", at) ? asUrl(twin) : twin;
    });
  return {
    mayMention: (content) => needles.some((needle) => content.includes(needle)),
    relocate(text) {
      const [line, program = "", rest = ""] = text.match(/^#! ?(\/\S+)(.*)/) ?? [];
      const moved = replace(program);
      if (!line || moved === program) return replace(text);
      return shebang(moved, replace(rest)) + replace(text.slice(line.length));
    },
  };
}

function lookalikes(folder: string): string[] {
  try {
    const longer = namesIn(dirname(folder)).filter((name) => name.startsWith(basename(folder)));
    return longer
      .map((name) => `${dirname(folder)}/${name}`)
      .filter((path) => /^[^\w.-]/.test(path.slice(folder.length)));
  } catch {
    return [];
  }
}

/** The kernel cuts this line short, and ends the program's path at a space. */
function shebang(program: string, rest: string): string {
  const plain = `#!${program}${rest}`;
  const fits = (limit: number): boolean => plain.length <= limit && !/\s/.test(program);
  if (fits(MAX_SHEBANG.portable)) return plain;
  const quoted = encode(shellQuote(decode(program)));
  // The shell runs the second line, which Python reads as a string.
  if (/^(python|pypy)/.test(basename(program))) return `#!/bin/sh\n'''exec' ${quoted}${rest} "$0" "$@" #'''`;
  if (fits(MAX_SHEBANG.linux)) return plain;
  const split = `#!/usr/bin/env -S ${quoted}${rest}`;
  return split.length <= MAX_SHEBANG.linux ? split : `#!/usr/bin/env -S ${basename(program)}${rest}`;
}
