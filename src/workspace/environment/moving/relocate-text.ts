import { type Bytes, bytePath, bytes, decode, encode, NO_BYTES } from "../../../git/bytes.ts";
import { shellQuote } from "../../../text/shell-quote.ts";

const MAX_SHEBANG = { portable: 127, linux: 255 };

/** Moves the paths in a file's text, and keeps a script able to start. */
export function relocateText(text: Bytes, move: (content: Bytes) => Bytes): Bytes {
  const [line, program = NO_BYTES, rest = NO_BYTES] = text.match(/^#! ?(\/[^ \t\r\n]+)(.*)/) ?? [];
  const moved = move(program);
  if (!line || moved === program) return move(text);
  return bytes`${shebang(moved, move(rest))}${move(text.slice(line.length))}`;
}

/** The kernel cuts this line short, and ends the program's path at a space. */
function shebang(program: Bytes, rest: Bytes): Bytes {
  const plain = bytes`#!${program}${rest}`;
  const fits = (limit: number): boolean => plain.length <= limit && !program.match(/[ \t\r\n]/);
  if (fits(MAX_SHEBANG.portable)) return plain;
  const quoted = encode(shellQuote(decode(program)));
  // The shell runs the second line, which Python reads as a string.
  if (/^(python|pypy)/.test(decode(bytePath.basename(program))))
    return bytes`#!/bin/sh\n'''exec' ${quoted}${rest} "$0" "$@" #'''`;
  if (fits(MAX_SHEBANG.linux)) return plain;
  const split = bytes`#!/usr/bin/env -S ${quoted}${rest}`;
  return split.length <= MAX_SHEBANG.linux
    ? split
    : bytes`#!/usr/bin/env -S ${bytePath.basename(program)}${rest}`;
}
