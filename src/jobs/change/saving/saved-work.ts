// The work that is kept for the user, as a job's result lists it.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { type Bytes, decode } from "../../../git/bytes.ts";
import type { Repo } from "../../../git/repo.ts";
import { savedFolder } from "../../../store/paths.ts";
import { writePatch } from "../../../workspace/changes.ts";
import type { Filtered } from "../../../workspace/landing/land.ts";
import type { Job, Saved } from "../../job.ts";
import { updateJob } from "../../records.ts";

const NAMES_KEPT = 100;

export async function savePatch(
  job: Job,
  repo: Repo,
  what: Saved["what"],
  from: string,
  to: string,
  name: string = what,
): Promise<Saved[]> {
  if (from === to) return [];
  const path = savedFolder(job.id, `${name}.patch`);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  await writePatch(repo, from, to, path);
  return [{ what, path }];
}

export function noteSaved(id: string, more: Saved[]): void {
  if (more.length === 0) return;
  updateJob(id, ({ result }) => {
    const saved = [...new Map([...(result.saved ?? []), ...more].map((each) => [each.path, each])).values()];
    return { result: { saved } };
  });
}

export function noteFiltered(id: string, { folder, paths }: Filtered): void {
  if (paths.length > 0) noteSaved(id, [savedFiles("filtered", folder, paths)]);
}

export function savedFiles(what: Saved["what"], folder: string, paths: Bytes[]): Saved {
  return { what, path: folder, names: paths.slice(0, NAMES_KEPT).map(decode) };
}
