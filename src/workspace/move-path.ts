// Rewrites the checkout's path as a copy's, in a file's text or a variable's value.
import { readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Bytes, bytePath, bytes, decode, encode, fromLatin1, latin1, toBuffer } from "../git/bytes.ts";

/** A folder's path in each of its spellings, and its twin in the copy. */
export type Moves = Map<Bytes, Bytes>;

const asUrl = (path: Bytes): string => encodeURI(decode(path)).replace(/[#?]/g, encodeURIComponent);
const asJson = (path: string): string => JSON.stringify(path).slice(1, -1);
const hex = (letter: string): string => letter.charCodeAt(0).toString(16).padStart(4, "0");

/** The ways in which tools write a path down, each as Latin-1. */
const NOTATIONS: ((path: Bytes) => string)[] = [
  latin1,
  asUrl,
  (path) => encodeURIComponent(decode(path)).replaceAll("%2F", "/"),
  (path) => encodeURIComponent(decode(path)),
  (path) => asJson(latin1(path)),
  (path) => asJson(latin1(path)).replaceAll("/", "\\/"),
  (path) => asJson(decode(path)).replace(/[^ -~]/g, (letter) => `\\u${hex(letter)}`),
  (path) => latin1(path).replaceAll(" ", "\\ "),
  (path) => latin1(path).replace(/[ '"()&;$#]/g, "\\$&"),
  (path) => latin1(path).replace(/[ :$]/g, "$$$&"),
];

// A path starts after no part of another one; or after a flag such as -I, `file://`, `\n` or the shell's `:-`.
const START = String.raw`(?:(?<![\w.~+/*)}\]\x80-\xff-])|(?<=(?:^|[\s"'=,;])-[A-Za-z]{0,12}|//|\\/\\/|%2F%2F|%3A|\\[nt0]|:-))`;
const END = String.raw`(?![\w~+@\x80-\xff-]|\.\w)`;

/** The folder's real path, and those by which the user's shell, variables or system reach it through links. */
export function spellingsOf(folder: string): string[] {
  const real = realPath(folder);
  const { CLAUDOR_PWD, PWD, HOME, VIRTUAL_ENV, PATH = "", PYTHONPATH = "" } = process.env;
  const known = [CLAUDOR_PWD, PWD, HOME, VIRTUAL_ENV, ...`${PATH}:${PYTHONPATH}`.split(":"), "/tmp", "/var"];
  const links = known.flatMap((path) => {
    const above = [];
    for (let at = path; at?.startsWith("/") && at !== "/"; at = dirname(at)) above.push(at);
    return above;
  });
  const throughLinks = [...new Set(links)].flatMap((link) => {
    const target = realPath(link);
    return `${real}/`.startsWith(`${target}/`) ? link + real.slice(target.length) : [];
  });
  return [...new Set([real, folder, ...throughLinks])];
}

/** The path without links, also when its end does not exist. */
export function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

/** `bytesMover` for text, and for one folder. */
export function pathMover(from: string[], to: string): (text: string) => string {
  const move = bytesMover(new Map(from.map((path) => [encode(path), encode(to)])));
  return (text) => decode(move(encode(text)));
}

/**
 * A function that replaces each folder with its twin, by whole components: `/a/app` is not in `/a/app2` or
 * `/b/a/app`, but it is in `-I/a/app/src`. A path that is already in a twin stays.
 */
export function bytesMover(moves: Moves): (content: Bytes) => Bytes {
  // A neighbour such as "app copy" starts like the checkout.
  const staying = [...moves.values(), ...[...moves.keys()].flatMap(lookalikes)];
  const twins = new Map<string, string>();
  for (const write of NOTATIONS.toReversed()) {
    for (const path of staying) twins.set(write(path), write(path));
    for (const [from, to] of moves) twins.set(write(from), write(to));
  }
  const known = [...twins.keys()].sort((a, b) => b.length - a.length).map(RegExp.escape);
  // A link among the parents gives more spellings, which only the file system can confirm.
  const names = [...moves.keys()].map((from) => RegExp.escape(basename(latin1(from))));
  const unknown = String.raw`(?:/[\w.@+-]+){0,20}?/(?:${names.join("|")})`;
  const pattern = new RegExp(String.raw`(?=[/%\\])${START}(?:${known.join("|")}|${unknown})${END}`, "gm");
  const twinOf = (written: string, at: number, content: string): string => {
    const path = fromLatin1(written);
    if (!twins.has(written)) twins.set(written, latin1(moves.get(encode(realPath(decode(path)))) ?? path));
    const twin = twins.get(written) as string;
    return moves.has(path) && content.endsWith("file://", at) ? asUrl(fromLatin1(twin)) : twin;
  };
  return (content) => fromLatin1(latin1(content).replace(pattern, twinOf));
}

/** A quick test that is false only for content in which `bytesMover` would find nothing. */
export function mentionTest(moves: Moves): (content: Buffer) => boolean {
  const endings = [...moves.keys()].flatMap((from) =>
    NOTATIONS.map((write) => write(bytes`/${bytePath.basename(from)}`)),
  );
  const needles = [...new Set(endings.map((ending) => ending.replace(/^\\/, "")))];
  return (content) => needles.some((needle) => content.includes(needle, 0, "latin1"));
}

function lookalikes(folder: Bytes): Bytes[] {
  const parent = bytePath.dirname(folder);
  try {
    return readdirSync(toBuffer(parent), "latin1")
      .map((name) => bytePath.join(parent, fromLatin1(name)))
      .filter((path) => path.startsWith(folder) && path.slice(folder.length).match(/^[^\w.-]/));
  } catch {
    return [];
  }
}
