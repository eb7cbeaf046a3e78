// What git sees of the checkout besides its content. A snapshot finds that out too, and passes it to its job's
// supervisor, which then need not look at each tracked file twice more.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { StoredBytes } from "../../git/bytes.ts";
import * as s from "../../schema.ts";
import { readJsonCache, writeCache } from "../../store/files.ts";
import { jobFile } from "../../store/paths.ts";

const Stored = s.object({
  /** When git listed it. */
  at: s.number,
  ignored: s.array(StoredBytes),
  /** The folders that may be repositories of their own. */
  nested: s.array(StoredBytes),
  /** When git began to look at the files. */
  since: s.optional(s.number),
});
export type Outline = s.Infer<typeof Stored> & {
  /** For a large checkout: an index with the times that its files had at some moment `since`. */
  index?: Buffer;
};

/** The time that a supervisor takes to start. A job that has waited for anything must look again. */
const GOOD_FOR_MS = 150;

const filesOf = (job: string) => [jobFile(job, "outline.json"), jobFile(job, "outline.index")] as const;

export function passOutline(job: string, { index, ...outline }: Outline): void {
  const [file, indexFile] = filesOf(job);
  if (index) writeCache(indexFile, index);
  writeCache(file, JSON.stringify(outline));
}

export function takeOutline(job: string): Outline | undefined {
  const [file, indexFile] = filesOf(job);
  const outline = readJsonCache(file, Stored);
  const isFresh = outline && Math.abs(Date.now() - outline.at) < GOOD_FOR_MS;
  const index = isFresh && existsSync(indexFile) ? readFileSync(indexFile) : undefined;
  for (const each of [file, indexFile]) rmSync(each, { force: true });
  return isFresh ? { ...outline, index } : undefined;
}
