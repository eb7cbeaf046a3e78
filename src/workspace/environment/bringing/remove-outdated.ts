import { chmodSync, rmdirSync, unlinkSync } from "node:fs";
import { type Bytes, bytes, encode } from "../../../git/bytes.ts";
import { statInTree } from "../../paths.ts";
import { hasCode, raw, stampOf } from "../files.ts";
import type { Entry } from "../last-survey.ts";
import { type Brought, broughtFolder } from "../manifest.ts";
import type { Mover } from "../moving/move-file.ts";
import { type Destination, folderMode } from "./destination.ts";

/** Takes out what the checkout has changed or no longer has, unless the copy has changed it too. Returns what it lacks. */
export function removeOutdated(
  { path: copy, manifest, isJobs }: Destination,
  wanted: Entry[],
  mover: Mover,
): Entry[] {
  const isCurrent = (entry: Entry, brought: Brought): boolean =>
    brought.kind === "folder" ? entry.stats.isDirectory() : mover.isCurrent(entry, brought);
  const [others, outdated]: [Entry[], Bytes[]] = [[], []];
  const [umask, givenMode] = [process.umask(), new Set<Bytes>()];
  const followMode = (entry: Entry, { stamp: had }: Brought): void => {
    const mode = folderMode(entry.stats.mode) & ~umask;
    if ((had & 0o777) === mode) return;
    const present = statInTree(copy, entry.path);
    // Another mode than we gave it is the job's doing.
    if (!present?.isDirectory() || (present.mode ^ had) & 0o777) return;
    chmodSync(raw(bytes`${encode(copy)}/${entry.path}`), (had & 0o7000) | mode);
    manifest.set(entry.path, broughtFolder((had & ~0o777) | mode));
    givenMode.add(entry.path);
    others.push(entry);
  };
  let listed = 0;
  for (const entry of wanted) {
    const brought = manifest.get(entry.path);
    if (brought) listed++;
    if (brought && isCurrent(entry, brought)) {
      if (brought.kind === "folder") followMode(entry, brought);
      continue;
    }
    others.push(entry);
    if (brought) outdated.push(entry.path);
  }
  if (listed < manifest.size) {
    const paths = new Set(wanted.map(({ path }) => path));
    for (const path of manifest.keys()) if (!paths.has(path) && !isJobs?.(path)) outdated.push(path);
  }
  for (const path of outdated.sort((a, b) => b.length - a.length)) {
    const [brought, present] = [manifest.get(path), statInTree(copy, path)];
    const target = raw(bytes`${encode(copy)}/${path}`);
    if (present && brought?.kind === "folder") {
      try {
        rmdirSync(target);
      } catch (error) {
        if (!hasCode(error, "ENOTEMPTY", "ENOTDIR", "EACCES")) throw error;
      }
    } else if (present && stampOf(present) === brought?.stamp) unlinkSync(target);
    else if (present) continue;
    manifest.delete(path);
  }
  return others.filter(({ path }) => !manifest.has(path) || givenMode.has(path));
}
