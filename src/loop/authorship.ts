import { decode } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import type { Job } from "../jobs/job.ts";
import { getJob, selectJobs, threadOf } from "../jobs/records.ts";
import { type Authors, observedVendor } from "../review/independence.ts";
import { findProject } from "../store/projects.ts";
import { changedEntries } from "../workspace/changes.ts";
import { inRepo } from "./code.ts";
import type { Contribution, Loop } from "./loop.ts";
import { changeLoop } from "./records.ts";
import { hostAuthors } from "./roles.ts";

/** The vendors behind each changed file. */
export type Authorship = Map<string, Authors>;

const RECENT_JOBS = 200;

/** The vendors of every agent that worked on a job's change. */
export function authorsOf(job: Job): Authors {
  const { winner } = job.inner.details;
  const turns = threadOf(typeof winner === "string" ? getJob(winner) : job).filter(
    ({ inner }) => inner.heard === "now",
  );
  return [...new Set(turns.map(observedVendor))];
}

/** Copies what applied jobs wrote into the loop, which may outlive them. Any job counts, not only a build. */
export async function noteContributions(repo: Repo, loop: Loop): Promise<Contribution[]> {
  const recent = selectJobs(
    "project = ? AND parent IS NULL ORDER BY seq DESC LIMIT ?",
    findProject(repo.cwd) ?? -1,
    RECENT_JOBS,
  );
  const entrants = recent.flatMap((job) =>
    job.role === "race" ? selectJobs("family = ? AND parent IS NOT NULL", job.inner.family) : [],
  );
  const jobs = [...recent, ...entrants];
  const undone = jobs.filter(({ inner }) => !inner.landed).map(({ id }) => id);
  const known = loop.contributions.filter(({ job }) => !undone.includes(job));
  for (const job of jobs) {
    const { landed } = job.inner;
    if (!landed || known.some((contribution) => contribution.job === job.id)) continue;
    const entries = await changedEntries(repo, landed.before, landed.after);
    const files = Object.fromEntries(
      entries.map(({ path, oldObject, object }) => [path, [oldObject, object] as [string, string]]),
    );
    known.push({ job: job.id, at: job.ended_at ?? new Date().toISOString(), authors: authorsOf(job), files });
  }
  known.sort((a, b) => a.at.localeCompare(b.at));
  changeLoop(loop, () => ({ contributions: known }));
  return known;
}

/** A file is the host's too unless applied jobs account for every step from the base to its present content. */
export async function findAuthorship(
  repo: Repo,
  loop: Loop,
  base: NonNullable<Loop["base"]>,
  tree: string,
): Promise<Authorship> {
  const contributions = await noteContributions(repo, loop);
  const authorship: Authorship = new Map();
  for (const { path, oldObject, object } of await changedEntries(repo, base.tree, tree)) {
    if (path === inRepo(repo, loop.log) || path === inRepo(repo, loop.plan)) continue;
    const authors: Authors = [];
    let reached = oldObject;
    let unexplained = false;
    for (const contribution of contributions) {
      if (!Object.hasOwn(contribution.files, path)) continue;
      const [before, after] = contribution.files[path] as [string, string];
      const isInBase =
        after === oldObject || (contribution.at < base.at && before !== reached && after !== object);
      if (isInBase) continue;
      authors.push(...contribution.authors);
      unexplained ||= before !== reached;
      reached = after;
    }
    if (unexplained || reached !== object || authors.length === 0) authors.push(...hostAuthors(loop));
    authorship.set(decode(path), [...new Set(authors)]);
  }
  return authorship;
}
