// CMake knows what each object was made from, but not all that has changed since its build was set up.
import { readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { type Bytes, decode, onDisk, splitNul } from "../../../git/bytes.ts";
import { gitBytes } from "../../../git/git.ts";
import { ABSENT } from "../../../workspace/changes.ts";
import { statInTree } from "../../../workspace/paths.ts";
import { dateFiles, nameAChange, removeFiles, type StaleCopy, textsOf } from "./stale-copy.ts";

const SCRIPT = /(^|\/)CMakeLists\.txt$|\.cmake$/;
const DECLARATION = /^\s*(option|cmake_dependent_option|set)\s*\(\s*(\w+)((?:"(?:\\.|[^"\\])*"|[^)"])*)\)/gim;
const COMMAND = /^\s*(\w+)\s*\(((?:"(?:\\.|[^"\\])*"|[^)"])*)\)/gm;
/** These look only once, and keep the answer in the cache. */
const SEARCH = /^(find_|check_|try_|pkg_)/i;
const READ = /^\s*(file\s*\(\s*(READ|STRINGS)|execute_process)\b/i;
/** `CMAKE_C_FLAGS_INIT` is the default of `CMAKE_C_FLAGS`. */
const INITIAL = /(?<=^CMAKE_\w+)_INIT$/;
/** With the lines of help before it. */
const CACHE_ENTRY = /^(?:\/\/.*\n)*(\w+):\w+=(.*)\n/gm;

/** `built` is the checkout's build output in the copy. */
export async function outdateCmake(copy: StaleCopy, built: Bytes[]): Promise<void> {
  const caches = built.filter((path) => path.match(/(^|\/)CMakeCache\.txt$/));
  if (caches.length === 0) return;
  const edited = copy.changes.filter(({ path }) => path.match(SCRIPT));
  const [before, after] = await textsOf(copy.repo, edited);
  const [was, is] = [defaultsIn(before), defaultsIn(after)];
  const searched = [...searchesIn(before).difference(searchesIn(after))].flatMap((text) => text.split(/\s+/));
  // The user's choices stay.
  forget(
    copy,
    caches,
    (name, value) =>
      searched.includes(name.replace(/_(DIR|FOUND)$/, "")) ||
      searched.includes(name) ||
      (!Bun.deepEquals(was.get(name), is.get(name)) &&
        (was.get(name) ?? [""]).some((old) => old === plain(value) || old.includes("${"))),
  );
  const dropped = programsIn(before).difference(programsIn(after));
  removeFiles(
    copy,
    built.filter((path) => dropped.has(basename(decode(path)))),
  );
  dateFiles(copy, await scriptsThatSawAChange(copy), new Date());
}

/** A glob is expanded, and a file is read, only when its script is read again. */
async function scriptsThatSawAChange(copy: StaleCopy): Promise<Bytes[]> {
  const hasOtherFiles = copy.changes.some(({ mode, oldMode }) => mode === ABSENT || oldMode === ABSENT);
  const commands = "file *\\(|aux_source_directory|execute_process";
  const grep = ["grep", "-lziE", commands, "--", "*CMakeLists.txt", "*.cmake"];
  return splitNul(await gitBytes({ cwd: copy.path }, grep, { accept: [1] })).filter((path) => {
    const script = readFileSync(onDisk(copy.path, path), "utf8");
    const reads = Array.from(script.matchAll(COMMAND), ([command]) => command).filter((it) => READ.test(it));
    return (hasOtherFiles && /GLOB|aux_source_directory/i.test(script)) || nameAChange(copy, reads);
  });
}

function programsIn(scripts: string[]): Set<string | undefined> {
  return new Set(
    Array.from(scripts.join("\n").matchAll(/add_executable\s*\(\s*([\w.-]+)/gi), ([, name]) => name),
  );
}

function searchesIn(scripts: string[]): Set<string> {
  const commands = [...scripts.join("\n").matchAll(COMMAND)];
  return new Set(commands.flatMap(([, name = "", rest = ""]) => (SEARCH.test(name) ? rest.trim() : [])));
}

function forget(
  copy: StaleCopy,
  caches: Bytes[],
  isOutdated: (name: string, value: string) => boolean,
): void {
  for (const path of caches) {
    if (!statInTree(copy.path, path)?.isFile()) continue;
    const cache = readFileSync(onDisk(copy.path, path), "latin1");
    const kept = cache.replace(CACHE_ENTRY, (entry, name, value) => (isOutdated(name, value) ? "" : entry));
    if (kept !== cache) writeFileSync(onDisk(copy.path, path), kept, "latin1");
  }
}

/** A name may be declared in several branches. */
function defaultsIn(scripts: string[]): Map<string, string[]> {
  const defaults = new Map<string, string[]>();
  for (const [, command = "", name = "", rest = ""] of scripts.join("\n").matchAll(DECLARATION)) {
    const words = [...rest.matchAll(/"((?:\\.|[^"\\])*)"|\S+/g)].map(([word, quoted]) => quoted ?? word);
    const isSet = command.toLowerCase() === "set";
    const [entry, end] = [name.replace(INITIAL, ""), words.indexOf("CACHE")];
    if (isSet && end < 0 && entry === name) continue;
    const value = isSet ? words.slice(0, end < 0 ? undefined : end).join(";") : (words[1] ?? "OFF");
    defaults.set(entry, [...(defaults.get(entry) ?? []), plain(value.trim())]);
  }
  return defaults;
}

function plain(value: string): string {
  return value.replace(/^(on|true|yes|y|1)$/i, "ON").replace(/^(off|false|no|n|0)$/i, "OFF");
}
