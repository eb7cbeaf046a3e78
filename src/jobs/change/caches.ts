// The copies that are kept only for speed, and the limits on them. Freeing one loses nothing.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { GENERAL_SETTINGS } from "../../config/definitions.ts";
import { loadSettings } from "../../config/settings.ts";
import * as s from "../../schema.ts";
import { row } from "../../store/database.ts";
import { diskUsage, isDiskShort } from "../../store/disk.ts";
import { readJsonCache, writeCache } from "../../store/files.ts";
import { lock, lockFile, tryLock } from "../../store/lock.ts";
import { provingFolder, provingLock, spareFolder, stateHome, threadFile } from "../../store/paths.ts";
import { parseSize } from "../../text/size.ts";
import { MANIFEST } from "../../workspace/environment/manifest.ts";
import { INDEX } from "../../workspace/environment/sweep.ts";
import { idleJobs, stripIdleCopy } from "./idle-copies.ts";
import { emptyTrash, moveToTrash } from "./job-workspace.ts";
import { readLabel, spareLock, spareNames, sweepSpares } from "./spare-copies.ts";

const MAX_AGE_MS = 7 * 86_400_000;

interface Cache {
  kind: "spare" | "proving" | "idle";
  project: number;
  folder: string;
  usedAt: number;
  /** False if it is in use. */
  free(): Promise<boolean>;
}

const changedAt = (file: string): number => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** The longest unused first. */
function listCaches(): Cache[] {
  const whole = (
    kind: Cache["kind"],
    name: string,
    folder: string,
    guard: string,
    usedAt: number,
  ): Cache => ({
    kind,
    project: Number.parseInt(name, 10),
    folder,
    usedAt,
    async free() {
      // A spare is held only while it is swept or handed over.
      using only = kind === "spare" ? await lock(guard) : tryLock(guard);
      if (only) moveToTrash(folder);
      return !!only;
    },
  });
  const provingNames = existsSync(provingFolder()) ? readdirSync(provingFolder()) : [];
  return [
    ...spareNames().map((name) =>
      whole("spare", name, spareFolder(name), spareLock(name), readLabel(name)?.usedAt ?? 0),
    ),
    ...provingNames
      .filter((name) => /^\d+-\d+$/.test(name))
      .map((name) => {
        const folder = provingFolder(name);
        return whole("proving", name, folder, lockFile(provingLock(name)), changedAt(join(folder, INDEX)));
      }),
    ...idleJobs().map(
      (job): Cache => ({
        kind: "idle",
        project: job.spec.project,
        folder: threadFile(job.thread),
        usedAt: Math.max(Date.parse(job.ended_at ?? ""), changedAt(threadFile(job.thread, MANIFEST))),
        free: () => stripIdleCopy(job),
      }),
    ),
  ].sort((a, b) => a.usedAt - b.usedAt);
}

const Weight = s.object({ usedAt: s.number, bytes: s.number });

/** Each is weighed once after a use. */
function weigh({ folder, usedAt }: Cache): number {
  const file = join(folder, "weight.json");
  const known = readJsonCache(file, Weight);
  if (known?.usedAt === usedAt) return known.bytes;
  const bytes = diskUsage(folder);
  if (existsSync(folder)) writeCache(file, JSON.stringify({ usedAt, bytes }));
  return bytes;
}

/** Frees those last used before `cutoff`, and then as many more as the limits ask. */
export async function tendCaches(cutoff = 0): Promise<void> {
  const all = listCaches();
  const isWanted = ({ kind, project, usedAt }: Cache, at: number): boolean =>
    usedAt > Math.max(cutoff, Date.now() - MAX_AGE_MS) &&
    // The next job takes from only one, and a copy goes with its checkout's last job.
    (kind === "idle"
      ? !all.slice(at + 1).some((later) => later.kind === kind && later.project === project)
      : !!row("SELECT 1 FROM jobs WHERE project = ? AND parent IS NULL", project));
  const kept: Cache[] = [];
  for (const [at, cache] of all.entries()) if (isWanted(cache, at) || !(await cache.free())) kept.push(cache);
  await sweepSpares();

  const weights = kept.map(weigh);
  let excess = weights.reduce((sum, bytes) => sum + bytes, 0) - (await cacheLimit());
  for (const [at, cache] of kept.entries())
    if (excess > 0 && (await cache.free())) excess -= weights[at] ?? 0;
  await makeRoom(0);
}

/** Commands tell the user of a value that cannot be read. */
function cacheLimit(): Promise<number> {
  return loadSettings(stateHome())
    .then((settings) => settings.get("cacheSize"))
    .catch(() => parseSize(GENERAL_SETTINGS.cacheSize.fallback, "cacheSize"));
}

/** Frees caches until `bytes` more fit on the disk. The project that is `starting` a job is about to use its idle one. */
export async function makeRoom(bytes: number, starting?: number): Promise<void> {
  if (!existsSync(stateHome()) || !isDiskShort(bytes)) return;
  emptyTrash();
  for (const cache of listCaches()) {
    if (!isDiskShort(bytes)) return;
    if (cache.kind === "idle" && cache.project === starting) continue;
    if (await cache.free()) emptyTrash();
  }
}
