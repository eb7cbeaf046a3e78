// CMake reads an option's default once, so a build that was set up before would never try a new one.
import { readFileSync, writeFileSync } from "node:fs";
import { type Bytes, encode, onDisk } from "../../../git/bytes.ts";
import type { Repo } from "../../../git/repo.ts";
import { ABSENT, type TreeEntryChange } from "../../../workspace/changes.ts";
import { readBlobs } from "../../../workspace/edit-tree.ts";
import { statInTree } from "../../../workspace/paths.ts";

const DECLARATION = /^\s*(option|cmake_dependent_option|set)\s*\(\s*(\w+)((?:"(?:\\.|[^"\\])*"|[^)"])*)\)/gim;
/** With the lines of help before it. */
const CACHE_ENTRY = /^(?:\/\/.*\n)*(\w+):\w+=(.*)\n/gm;

/** Takes out of each cache the entries that still have a default which the change alters. The user's choices stay. */
export async function forgetChangedDefaults(
  repo: Repo,
  copy: string,
  ignored: Bytes[],
  changes: TreeEntryChange[],
): Promise<void> {
  const scripts = changes.filter(({ path }) => path.match(/(^|\/)CMakeLists\.txt$|\.cmake$/));
  if (scripts.length === 0) return;
  const read = async (objects: string[]) => defaultsIn(await readBlobs(repo, objects.map(encode)));
  const [before, after] = await Promise.all([
    read(scripts.filter(({ oldMode }) => oldMode !== ABSENT).map(({ oldObject }) => oldObject)),
    read(scripts.filter(({ mode }) => mode !== ABSENT).map(({ object }) => object)),
  ]);
  const isOutdated = (name: string, value: string): boolean =>
    !Bun.deepEquals(before.get(name), after.get(name)) &&
    !!before.get(name)?.some((old) => old === plain(value) || old.includes("${"));
  for (const path of ignored.filter((path) => path.match(/(^|\/)CMakeCache\.txt$/))) {
    if (!statInTree(copy, path)?.isFile()) continue;
    const cache = readFileSync(onDisk(copy, path), "latin1");
    const kept = cache.replace(CACHE_ENTRY, (entry, name, value) => (isOutdated(name, value) ? "" : entry));
    if (kept !== cache) writeFileSync(onDisk(copy, path), kept, "latin1");
  }
}

/** A name may be declared in several branches. */
function defaultsIn(scripts: (string | null)[]): Map<string, string[]> {
  const defaults = new Map<string, string[]>();
  for (const [, command = "", name = "", rest = ""] of scripts.join("\n").matchAll(DECLARATION)) {
    const words = [...rest.matchAll(/"((?:\\.|[^"\\])*)"|\S+/g)].map(([word, quoted]) => quoted ?? word);
    const isSet = command.toLowerCase() === "set";
    if (isSet && !words.includes("CACHE")) continue;
    const value = isSet ? words.slice(0, words.indexOf("CACHE")).join(";") : (words[1] ?? "OFF");
    defaults.set(name, [...(defaults.get(name) ?? []), plain(value)]);
  }
  return defaults;
}

function plain(value: string): string {
  return value.replace(/^(on|true|yes|y|1)$/i, "ON").replace(/^(off|false|no|n|0)$/i, "OFF");
}
