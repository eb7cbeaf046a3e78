// The jobs of a repository as tasks: one for each piece of work, however often it was resumed.
import { currentBranch, findRoot } from "../git/find-root.ts";
import { rows } from "../store/database.ts";
import { findProject } from "../store/projects.ts";
import { allWithPresence } from "./applied/in-checkout.ts";
import { type ListOptions, withUserEdits } from "./find.ts";
import { isActive, isUnread, type Job } from "./job.ts";
import { firstTitle, selectJobs, storedJob, threadOf } from "./records.ts";
import { reapActiveJobs } from "./run/reap.ts";
import { countIn, newestIn, type Tray } from "./trays.ts";
import { GROUPS, type Group, isPending, type Triage, triage } from "./triage.ts";

export interface Task extends Triage {
  /** The one that holds its work now. */
  job: Job;
  title: string;
  /** The branch that it began on, unless that is the one checked out. */
  branch: string | null;
}

export interface Inbox {
  /** By group, and newest first in each. */
  tasks: Task[];
  /** How many of a group did not fit. */
  more: Partial<Record<Group, number>>;
}

export interface InboxOptions extends ListOptions {
  /** False not to look for the user's edits in opened copies, which takes git each time. */
  lookAtCopies?: boolean;
}

/** Without `limit`. Those that need the user have room of their own, which no other task takes. */
const ROOM = { needing: 100, others: 20, finished: 5 };
/** How many jobs back to look for each finished task. */
const JOBS_A_TASK = 10;

export async function readInbox({ cwd, all, limit, lookAtCopies = true }: InboxOptions): Promise<Inbox> {
  const here = all ? undefined : (findProject(findRoot(cwd).root) ?? -1);
  const projects = here ? [here] : rows<{ id: number }>("SELECT id FROM projects").map(({ id }) => id);
  const active = (await reapActiveJobs(here)).filter((job) => isActive(job) && !job.parent).reverse();
  const room = limit ?? ROOM.others;
  const [needing, moreNeeding] = take(["needing", "stuck"], projects, Math.max(room, ROOM.needing));
  const [ready, moreReady] = take(["ready"], projects, room);
  const [unread, moreUnread] = take(
    ["unread"],
    projects,
    Math.max(room - ready.length, limit ? 0 : room && 5),
  );
  const open = oneEach([...active, ...needing, ...ready, ...unread]);
  const left = Math.min(room - ready.length, limit ?? ROOM.finished) - unread.length;
  const jobs = [...open, ...latestFinished(here, open, left)];
  // One copy that cannot be read must not take the list with it.
  const present = lookAtCopies
    ? await Promise.all(jobs.map((job) => withUserEdits(job, cwd).catch(() => job)))
    : jobs;
  return {
    tasks: await withEarlierLandings(tasksOf(await allWithPresence(present))),
    more: { "needs you": moreNeeding, "ready to apply": moreReady, finished: moreUnread },
  };
}

export function tasksOf(jobs: Job[]): Task[] {
  const roots = new Set(jobs.map(({ repo }) => repo));
  const branches = new Map([...roots].map((root) => [root, currentBranch(root)]));
  return jobs
    .map((job) => {
      const began = job.spec.snapshot?.branch ?? null;
      const branch = began === branches.get(job.repo) ? null : began;
      return { job, title: firstTitle(subjectOf(job)), branch, ...triage(job) };
    })
    .sort((a, b) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group));
}

/** A follow-up that came to nothing must not hide that the task's change is in the checkout. */
async function withEarlierLandings(tasks: Task[]): Promise<Task[]> {
  const listed = new Set(tasks.map(({ job }) => job.id));
  const earlier = tasks.flatMap(({ job }) =>
    job.resumed_from && !isActive(job) && job.files.length === 0 && !job.applied
      ? (threadOf(job).findLast(({ id, applied }) => applied && !listed.has(id)) ?? [])
      : [],
  );
  if (earlier.length === 0) return tasks;
  const fates = new Map((await allWithPresence(earlier)).map((job) => [job.thread, triage(job).state]));
  return tasks.map((task) => {
    const fate = task.job.files.length === 0 && task.state && fates.get(task.job.thread);
    return fate ? { ...task, state: `${fate}, follow-up ${task.state}` } : task;
  });
}

function take(trays: Tray[], projects: number[], most: number): [jobs: Job[], more: number] {
  const each = <T>(read: (tray: Tray, project: number) => T): T[] =>
    trays.flatMap((tray) => projects.map((project) => read(tray, project)));
  const found = each((tray, project) => newestIn(tray, project, most + 1)).flat();
  const total = found.length > most ? each(countIn).reduce((sum, count) => sum + count) : 0;
  return [jobsAt(found.sort((a, b) => b - a).slice(0, most)), Math.max(total - most, Number(total > 0))];
}

function jobsAt(places: number[]): Job[] {
  if (places.length === 0) return [];
  return selectJobs("seq IN (SELECT value FROM json_each(?)) ORDER BY seq DESC", JSON.stringify(places));
}

/** `proof --job` is a step of the task that it proves. */
function subjectOf(job: Job): Job {
  return (job.kind === "prove-job" && storedJob(job.params.job)) || job;
}

/** A task has a second row only for a second change that can be applied, as after an undo. */
function oneEach(jobs: Job[]): Job[] {
  // A job may have ended between two reads.
  const distinct = [...new Map(jobs.map((job) => [job.id, job])).values()];
  const beingProved = new Set(
    distinct.flatMap((job) => (job.kind === "prove-job" && isActive(job) ? job.params.job : [])),
  );
  const latest = new Map<string, string>();
  for (const { spec, created_at } of distinct)
    if (created_at > (latest.get(spec.rootJob) ?? "")) latest.set(spec.rootJob, created_at);
  const isOvertaken = (job: Job): boolean => latest.get(job.spec.rootJob) !== job.created_at;
  return distinct.filter(
    (job) =>
      !beingProved.has(job.id) && (isActive(job) || isPending(job) || isUnread(job) || !isOvertaken(job)),
  );
}

function latestFinished(project: number | undefined, open: Job[], most: number): Job[] {
  if (most <= 0) return [];
  const recent = rows<{ seq: number; family: string; kept: number }>(
    `SELECT seq, family, kept FROM jobs WHERE parent IS NULL ${project ? `AND project = ${project}` : ""}
     ORDER BY seq DESC LIMIT ?`,
    open.length + Math.max(most, ROOM.others) * JOBS_A_TASK,
  );
  const shown = new Set([
    ...open.map(({ spec }) => spec.rootJob),
    ...recent.flatMap(({ family, kept }) => (kept ? family : [])),
  ]);
  const found: Job[] = [];
  const others = recent.filter(({ family }) => !shown.has(family));
  for (const members of Map.groupBy(others, ({ family }) => family).values()) {
    if (found.length === most) break;
    const job = standingFor(members.map(({ seq }) => seq));
    if (job && !isActive(job) && subjectOf(job) === job) found.push(job);
  }
  return found;
}

/** The latest job, or the applied one before a follow-up that was given up. */
function standingFor(places: number[]): Job | undefined {
  const [latest] = jobsAt(places.slice(0, 1));
  return (latest?.discarded && jobsAt(places).find(({ applied }) => applied)) || latest;
}
