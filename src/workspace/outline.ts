// What a search for ignored files needs to know from git. A snapshot finds that out too, and passes it to its job's
// supervisor, which saves a second `git status`.
import { rmSync } from "node:fs";
import { StoredBytes } from "../git/bytes.ts";
import * as s from "../schema.ts";
import { readJsonCache, writeCache } from "../store/files.ts";
import { jobFile } from "../store/paths.ts";

export const Outline = s.object({
  /** When git listed it. */
  at: s.number,
  ignored: s.array(StoredBytes),
  /** The folders that may be repositories of their own. */
  nested: s.array(StoredBytes),
});
export type Outline = s.Infer<typeof Outline>;

/** The time that a supervisor takes to start. A job that has waited for anything must look again. */
const GOOD_FOR_MS = 150;

const fileOf = (job: string): string => jobFile(job, "outline.json");

export function passOutline(job: string, outline: Outline): void {
  writeCache(fileOf(job), JSON.stringify(outline));
}

export function takeOutline(job: string): Outline | undefined {
  const outline = readJsonCache(fileOf(job), Outline);
  rmSync(fileOf(job), { force: true });
  return outline && Math.abs(Date.now() - outline.at) < GOOD_FOR_MS ? outline : undefined;
}
