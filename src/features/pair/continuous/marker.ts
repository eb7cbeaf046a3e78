import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ClaudorError } from "../../../errors.ts";
import { encode } from "../../../git/bytes.ts";
import { decodeText } from "../../../text/read-text.ts";
import { hideSecrets } from "../../../verify/sending/hide-values.ts";
import { parentsOf, statAt, statInTree } from "../../../workspace/paths.ts";
import { MARKER } from "./state.ts";

export interface Marker {
  /** For the reviewer. */
  context: string;
  /** Empty means every file. */
  include: string[];
  ignore: string[];
}

const MAX_BYTES = 64_000;
const EMPTY: Marker = { context: "", include: [], ignore: [] };

function markerText({ context, include, ignore }: Marker): string {
  const list = (patterns: string[]): string => patterns.map((pattern) => `- ${pattern}\n`).join("");
  return `## Context

<!-- What the reviewer should know: the project's purpose, rules and risks. -->
${context && `${context}\n`}
## Include

<!-- One pattern a line, such as src/ or *.sql. None means every file. -->
${list(include)}
## Ignore

<!-- Lock files, build output and binaries are always skipped. -->
${list(ignore)}`;
}

/** Null when there is none. */
export function readMarker(root: string): Marker | null {
  // A cloned link could otherwise have any file on this machine sent as context.
  const linked = [dirname(MARKER), MARKER].some((path) => statAt(root, encode(path))?.isSymbolicLink());
  if (linked) throw unusable("is behind a symbolic link", "Replace the link with a plain file or folder.");
  const stats = statInTree(root, encode(MARKER));
  if (!stats) return null;
  if (!stats.isFile() || stats.size > MAX_BYTES) throw tooLarge();
  return parseMarker(decodeText(readFileSync(join(root, MARKER)), MARKER));
}

/** A marker as it will be read back, so that consent is given to that. Each pattern may be a list with commas. */
export function draftMarker({ context, include, ignore }: Marker): Marker {
  const split = (lists: string[]): string[] =>
    lists.flatMap((list) => list.split(/,(?![^{]*})/)).map(checkPattern);
  const text = markerText({ context, include: split(include), ignore: split(ignore) });
  if (Buffer.byteLength(text) > MAX_BYTES) throw tooLarge();
  return parseMarker(text);
}

export function writeMarker(root: string, marker: Marker): void {
  mkdirSync(join(root, dirname(MARKER)), { recursive: true });
  writeFileSync(join(root, MARKER), markerText(marker), { flag: "wx" });
}

/** Removes it only if nobody has written in it. Returns whether one is left. */
export function dropBlankMarker(root: string): boolean {
  const path = join(root, MARKER);
  if (!statInTree(root, encode(MARKER))?.isFile() || readFileSync(path, "utf8") !== markerText(EMPTY))
    return existsSync(path);
  rmSync(path);
  if (readdirSync(dirname(path)).length === 0) rmdirSync(dirname(path));
  return false;
}

const HEADING = /^\s*(#+)\s*(.*?)[\s:#]*$/;
const SECTION = /^(context|include|ignore)s?(\s+patterns)?$/;
const LABEL = /^[\s*_]*(include|ignore)s?[\s*_]*(:|$)/i;

/** The lines under the headings Include and Ignore are patterns, and all else is context. */
function parseMarker(text: string): Marker {
  if (hideSecrets(text) !== text) throw unusable("seems to hold a secret", "Take the secret out of it.");
  const parts: Record<keyof Marker, string[]> = { context: [], include: [], ignore: [] };
  let section: keyof Marker = "context";
  let sectionLevel: string | undefined;
  for (const line of text.replace(/<!--.*?-->/gs, "").split(/\r\n?|\n/)) {
    const [, level, title] = line.match(HEADING) ?? [];
    const named = title?.toLowerCase().match(SECTION)?.[1] as keyof Marker | undefined;
    if (named) {
      [section, sectionLevel] = [named, level];
      continue;
    }
    // Among patterns, a heading of another level is a comment, as in .gitignore.
    if (level && level === sectionLevel) section = "context";
    // Taken for context, it would let through the very files that it names.
    if (LABEL.test(line))
      throw unusable(`has ${JSON.stringify(line.trim())}`, "Put patterns under `## Include` or `## Ignore`.");
    if (section === "context") parts.context.push(line);
    else if (!level && !/^\s*(```.*|-*)\s*$/.test(line)) parts[section].push(readPattern(line));
  }
  return { ...parts, context: parts.context.join("\n").trim() };
}

function readPattern(line: string): string {
  const bare = line.trim().replace(/^([-*+]|\d+\.)\s+/, "");
  return checkPattern(bare.replace(/^([`"'])(.*)\1$/, "$2"));
}

function checkPattern(pattern: string): string {
  if (!/^!|\n/.test(pattern)) return pattern;
  throw unusable(
    `cannot have the pattern ${JSON.stringify(pattern)}`,
    "Give one pattern a line, with no leading !; exceptions go under Ignore.",
  );
}

/** As in .gitignore: a pattern with no inner slash matches at any depth, and a folder takes its files along. */
export function matcher(patterns: string[]): (path: string) => boolean {
  const globs = patterns.map((pattern) => {
    const name = pattern.replace(/\/+$/, "");
    return new Bun.Glob(name === "." ? "**" : name.includes("/") ? name.replace(/^\.?\//, "") : `**/${name}`);
  });
  return (path) => [path, ...parentsOf(path)].some((part) => globs.some((glob) => glob.match(part)));
}

function tooLarge(): ClaudorError {
  return unusable("is not a file of at most 64 KB", "Shorten or remove it.");
}

function unusable(problem: string, fix: string): ClaudorError {
  return new ClaudorError("bad_marker", `${MARKER} ${problem}.`, { fix });
}
