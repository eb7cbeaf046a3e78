import { basename } from "node:path";
import { decode, encode } from "../../git/git.ts";
import { shellQuote } from "../../text/shell-quote.ts";

const MAX_SHEBANG = { portable: 127, linux: 255 };

/** Moves the paths in a file's text, and keeps a script able to start. */
export function relocateText(text: string, move: (bytes: string) => string): string {
  const [line, program = "", rest = ""] = text.match(/^#! ?(\/\S+)(.*)/) ?? [];
  const moved = move(program);
  if (!line || moved === program) return move(text);
  return shebang(moved, move(rest)) + move(text.slice(line.length));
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
