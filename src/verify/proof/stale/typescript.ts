// Before TypeScript 7, `tsc -b` looks only at the files that a project lists, and not at those that they import.
import { dirname, join } from "node:path";
import { type Bytes, decode, splitNul } from "../../../git/bytes.ts";
import { gitBytes } from "../../../git/git.ts";
import * as s from "../../../schema.ts";
import { readJsonCache } from "../../../store/files.ts";
import { dateFiles, removeFiles, type StaleCopy } from "./stale-copy.ts";

const IMPORTABLE = /\.([cm]?[jt]sx?|json)$/;

/** A root is a name, or a number or range that counts `fileNames` from 1. Only an incremental build has those. */
const BuildInfo = s.object({ fileNames: s.optional(s.strings), root: s.array(s.unknown) });

/** `ignored` lists the checkout's ignored files in the copy: a project may keep its record in `node_modules`. */
export async function outdateTypeScript(
  copy: StaleCopy,
  built: Bytes[],
  ignored: () => Bytes[],
): Promise<void> {
  const changed = copy.changes.flatMap(({ path }) =>
    path.match(IMPORTABLE) ? decode(path).toLowerCase() : [],
  );
  if (changed.length === 0) return;
  const records = ignored().filter((path) => path.endsWith(".tsbuildinfo"));
  removeFiles(
    copy,
    records.filter((record) => changed.some(mayOverlook(copy, decode(record)))),
  );
  if (records.length > 0 || !built.some((path) => path.match(/\.[cm]?js$/))) return;
  // With no record, it goes by the dates of its output.
  const list = ["ls-files", "-z", "--", "*tsconfig*.json"];
  dateFiles(copy, splitNul(await gitBytes({ cwd: copy.path }, list)), new Date());
}

/** Takes paths in lower case, in which a record has them on macOS. */
function mayOverlook(copy: StaleCopy, record: string): (path: string) => boolean {
  const info = readJsonCache(join(copy.path, record), (value) =>
    BuildInfo((value as { program?: unknown }).program ?? value),
  );
  if (!info) return () => true;
  const pathOf = (name: string): string => join(dirname(record), name).toLowerCase();
  const read = info.fileNames?.map(pathOf);
  const roots = info.root.flatMap((root) => {
    if (typeof root === "string") return pathOf(root);
    const [first = 0, last = first] = [root].flat() as number[];
    return read?.slice(first - 1, last) ?? [];
  });
  const [listed, known] = [new Set(roots), read && new Set(read)];
  return (path) => !listed.has(path) && (known?.has(path) ?? true);
}
