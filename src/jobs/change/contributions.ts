// Who wrote what in a checkout. It outlives the jobs, or pruning would let a vendor inspect its own code.
import { latin1 } from "../../git/bytes.ts";
import { isPinned } from "../../git/pins.ts";
import type { Repo } from "../../git/repo.ts";
import * as s from "../../schema.ts";
import { documents } from "../../store/documents.ts";
import { findProject } from "../../store/projects.ts";
import { changedEntries } from "../../workspace/changes.ts";
import type { Job } from "../job.ts";
import { agentTookPart } from "../job.ts";
import { inRecord, makerOf, selectJobs, storedJob, threadOf } from "../records.ts";

const Writer = s.object({ model: s.nullable(s.string), observed_model: s.nullable(s.string) });
type Writer = s.Infer<typeof Writer>;

/** A job's change that reached the checkout, with each file's object before and after. */
export const Contribution = s.object({
  job: s.string,
  at: s.string,
  /** The tree that it left. */
  tree: s.string,
  writers: s.array(Writer),
  /** By git's bytes of each path, as Latin-1. */
  files: s.record(s.pair(s.string, s.string)),
  /** Those that the user edited in the job's copy, which are their work too. */
  edited: s.optional(s.strings),
});
export type Contribution = s.Infer<typeof Contribution>;

const REMEMBERED = 200;
const records = documents(
  "contributions",
  s.array(Contribution),
  "It is made again from the stored jobs. Who wrote the changes of pruned jobs is lost, so choose their inspector yourself.",
);

/** Every agent turn that went into a job's change. Those that were applied earlier speak for themselves. */
export function writersOf(job: Job): Writer[] {
  const maker = makerOf(job);
  const thread = threadOf(maker);
  const turns = thread.slice(0, thread.findIndex(({ id }) => id === maker.id) + 1);
  const lastApplied = turns.slice(0, -1).findLastIndex(({ applied }) => applied);
  return turns
    .slice(lastApplied + 1)
    .filter(agentTookPart)
    .map(({ model, observed_model }) => ({ model, observed_model }));
}

/** Brings the checkout's record up to date with its jobs, and returns it, oldest first. */
export async function noteContributions(repo: Repo): Promise<Contribution[]> {
  const project = findProject(repo.cwd) ?? -1;
  const known = records.get(String(project)) ?? [];
  const jobs = selectJobs(
    `project = ? AND (${inRecord("inner.landed")} IS NOT NULL OR ${inRecord("in_place")})
     ORDER BY seq DESC LIMIT ${REMEMBERED}`,
    project,
  );
  const standing = known.filter(({ job, tree }) => {
    const stored = storedJob(job);
    return !stored || changeInCheckout(stored)?.after === tree;
  });
  const added: Contribution[] = [];
  for (const job of jobs) {
    const change = changeInCheckout(job);
    if (!change || standing.some((each) => each.job === job.id) || !(await isPinned(repo, job.id))) continue;
    const entries = await changedEntries(repo, change.before, change.after);
    added.push({
      job: job.id,
      at: job.ended_at ?? new Date().toISOString(),
      tree: change.after,
      writers: writersOf(job),
      edited: job.runtime.opened?.paths,
      files: Object.fromEntries(
        entries.map(({ path, oldObject, object }) => [latin1(path), [oldObject, object]]),
      ),
    });
  }
  const all = [...standing, ...added].sort((a, b) => a.at.localeCompare(b.at)).slice(-REMEMBERED);
  if (added.length > 0 || standing.length < known.length) records.set(String(project), all);
  return all;
}

function changeInCheckout({ in_place, base, tree, files, runtime }: Job): Job["runtime"]["landed"] {
  return (
    runtime.landed ?? (in_place && base && tree && files.length > 0 ? { before: base, after: tree } : null)
  );
}
