// For those who only show a job: whether the checkout still has its applied change. The answer is kept with the stamp
// of the change's files, so git is asked only after one of those was written.
import { encode } from "../../git/bytes.ts";
import { isUnwritable } from "../../store/failures.ts";
import { stampOf } from "../../workspace/environment/files.ts";
import { statAt } from "../../workspace/paths.ts";
import { type Job, patched } from "../job.ts";
import type { Sighting } from "../landing.ts";
import { storedJob, updateJob } from "../records.ts";
import { landedInstead } from "../triage.ts";

/** How many files may be looked up, and how many changes searched for with git. */
interface Effort {
  files: number;
  searches: number;
}

/** What a list can spend. The next one goes on where this one stopped. */
const FOR_A_LIST: Effort = { files: 1000, searches: 5 };

export function stampOfChange({ repo, files }: Job): string {
  const stamps = files
    .flatMap(({ path, from }) => (from ? [from, path] : [path]))
    .map((path) => statAt(repo, encode(path)))
    .map((stats) => stats && stampOf(stats));
  return Bun.hash(stamps.join()).toString(32);
}

export function withPresence(job: Job): Promise<Job> {
  return look(job, (each) => sight(each, { files: Infinity, searches: Infinity }));
}

/** The first in the list come first. With `search` false it never starts git. */
export function allWithPresence(jobs: Job[], { search = true } = {}): Promise<Job[]> {
  const effort = { ...FOR_A_LIST, ...(!search && { searches: 0 }) };
  // A job may be listed, and be beneath another.
  const found = new Map<string, ReturnType<Sight>>();
  const once: Sight = (job) => {
    if (!found.has(job.id)) found.set(job.id, sight(job, effort));
    return found.get(job.id) as ReturnType<Sight>;
  };
  return Promise.all(jobs.map((job) => look(job, once)));
}

type Sight = (job: Job) => Promise<Sighting | undefined>;

async function look(job: Job, see: Sight): Promise<Job> {
  const instead = landedInstead(job)?.job;
  const holder = instead ? storedJob(instead) : job;
  if (!holder?.runtime.landed) return job;
  const first = holder.runtime.after ? storedJob(holder.runtime.after) : undefined;
  const [seen, beneath] = await Promise.all([see(holder), first?.runtime.landed ? see(first) : undefined]);
  const shown = seen?.state === "there" ? job : { ...job, sinceApplied: seen };
  const { landed } = job.runtime;
  if (!first || beneath?.state !== "absent" || !landed) return shown;
  const without = [...new Set([...(landed.without ?? []), first.id])];
  return patched(shown, { runtime: { landed: { ...landed, without } } });
}

async function sight(job: Job, effort: Effort): Promise<Sighting | undefined> {
  const { seen, landed } = job.runtime;
  const unknown: Sighting = { stamp: "", state: "unknown", files: [] };
  if (job.files.length > effort.files) return unknown;
  effort.files -= job.files.length;
  try {
    const stamp = stampOfChange(job);
    if (stamp === seen?.stamp) return seen;
    if (effort.searches-- <= 0) return seen && unknown;
    const { gapsIn } = await import("../change/still-applied.ts");
    const gap = (await gapsIn(job)).find((each) => each.job === job.id);
    const state = !gap ? "there" : gap.kind === "lost" ? "absent" : "changed";
    return remember(job.id, landed, { stamp, state, files: gap?.files.slice(0, 20) ?? [] });
  } catch {
    // A checkout that cannot be read must not take the job's record with it.
    return unknown;
  }
}

function remember(id: string, landed: Job["runtime"]["landed"], seen: Sighting): Sighting {
  try {
    // It may have been undone or applied again meanwhile.
    updateJob(id, ({ runtime }) => (Bun.deepEquals(runtime.landed, landed) ? { runtime: { seen } } : {}));
  } catch (error) {
    if (!isUnwritable(error)) throw error;
  }
  return seen;
}
