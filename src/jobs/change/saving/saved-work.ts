// What a job's result says of the work that was kept for the user, and where.
import { type Bytes, decode } from "../../../git/bytes.ts";
import type { Filtered } from "../../../workspace/landing/land.ts";
import type { Saved } from "../../job.ts";
import { updateJob } from "../../records.ts";

const NAMES_KEPT = 100;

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
