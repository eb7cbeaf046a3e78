import type { SQLQueryBindings } from "bun:sqlite";
import { gitApply } from "../advice.ts";
import { ClaudorError, EXIT } from "../errors.ts";
import { parseJson } from "../schema.ts";
import { ringBell } from "../store/bell.ts";
import { damaged, jsonAt, reportDamage } from "../store/damage.ts";
import { execute, row, rows, transaction } from "../store/database.ts";
import { jobFile, PATCH } from "../store/paths.ts";
import { shellQuote } from "../text/shell-quote.ts";
import {
  type Ending,
  elapsedMs,
  isActive,
  isUnread,
  type Job,
  type JobKind,
  type JobPatch,
  patched,
  writes,
} from "./job.ts";
import { keepInStep } from "./related/keep-in-step.ts";
import { decodeJob, encodeJob } from "./stored/layout.ts";
import { TROUBLED } from "./trays.ts";
import { isPending, triage } from "./triage.ts";
import { withFixFor } from "./try-again.ts";

/** A row whose record may be damaged. */
export type JobRow = { id: string } & ({ value: Job } | { damage: string });

/** `clause` is SQL after WHERE, on the columns of the jobs table. */
export function selectRows(clause: string, ...values: SQLQueryBindings[]): JobRow[] {
  return rows<{ id: string; record: string; root: string }>(
    `SELECT id, record, (SELECT root FROM projects WHERE projects.id = project) AS root FROM jobs WHERE ${clause}`,
    ...values,
  ).map(({ id, record, root }) => ({ id, ...parseJson((value) => decodeJob(value, root), record) }));
}

/** The same without damaged records, which are reported. */
export function selectJobs(clause: string, ...values: SQLQueryBindings[]): Job[] {
  return selectRows(clause, ...values).flatMap((row) => {
    if ("value" in row) return [row.value];
    reportDamage(`The record of job ${row.id}`, row.damage, damageFix(row.id));
    return [];
  });
}

export function jobIn(row: JobRow): Job {
  if ("value" in row) return row.value;
  throw damaged(`The record of job ${row.id}`, row.damage, damageFix(row.id));
}

function damageFix(id: string): string {
  return `Its files are kept in ${shellQuote(jobFile(id))}, with any change for \`${gitApply(jobFile(id, PATCH))}\`.`;
}

/** SQL for a value in the record, or null if that is not JSON. */
export function inRecord(path: string): string {
  return jsonAt("record", path);
}

/** Undefined once the job is pruned, or if its record is damaged. */
export function storedJob(id: string): Job | undefined {
  return selectJobs("id = ?", id)[0];
}

/** For an id that came from the store. What a user typed goes through `findJob`. */
export function getJob(id: string): Job {
  const [row] = selectRows("id = ?", id);
  if (!row) throw unknownJob(id);
  return jobIn(row);
}

export function unknownJob(id: string): ClaudorError {
  return new ClaudorError("unknown_job", `No job has the id "${id}".`, {
    fix: { op: "status", all: true },
    exit: EXIT.usage,
  });
}

/** Every job with the same root job, oldest first. */
export function relativesOf(job: Job): Job[] {
  return selectJobs("family = ? ORDER BY seq", job.spec.rootJob);
}

export function threadOf(job: Job): Job[] {
  return relativesOf(job).filter(({ thread }) => thread === job.thread);
}

/** The turns around the job that add up to one change. An undo can give a later one the same base by chance. */
export function turnsOnSameBase(job: Job): Job[] {
  const thread = threadOf(job).map((each) => (each.id === job.id ? job : each));
  const position = thread.findIndex(({ id }) => id === job.id);
  const isOther = ({ base, files }: Job): boolean => base !== job.base && files.length > 0;
  const start = thread.findLastIndex((each, at) => at < position && isOther(each)) + 1;
  const end = thread.findIndex((each, at) => at > position && isOther(each));
  return thread.slice(start, end < 0 ? undefined : end).filter(({ base }) => base === job.base);
}

export function latestInThread(job: Job): Job {
  return threadOf(job).at(-1) ?? job;
}

/** A task keeps the title that it began with, whatever its follow-ups were told. */
export function firstTitle({ id, title, parent, spec }: Job): string {
  if (id === spec.rootJob || parent) return title;
  const sql = `SELECT ${inRecord("title")} AS title FROM jobs WHERE id = ?`;
  const first = row<{ title: unknown }>(sql, spec.rootJob)?.title;
  return typeof first === "string" ? first : title;
}

/** The job in whose workspace the change was made: the one that it was adopted from, or else the job itself. */
export function makerOf(job: Job): Job {
  return job.result.adopted ? getJob(job.result.adopted) : job;
}

/** The ended jobs that show this one's change as their own, such as the race that it won. */
export function adoptersOf(job: Job): Job[] {
  return relativesOf(job).filter((each) => each.result.adopted === job.id && !isActive(each));
}

export function childrenOf(job: Job): Job[] {
  return selectJobs("family = ? AND parent = ? ORDER BY seq", job.spec.rootJob, job.id);
}

export function saveJob(job: Job): Job {
  const { origin } = job.spec;
  const kept = !isActive(job) && (isUnread(job) || isPending(job));
  execute(
    `INSERT INTO jobs (id, project, family, parent, ended_at, kept, news, troubled, origin, host_session, host_pid, record)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT (id) DO UPDATE
     SET ended_at = excluded.ended_at, kept = excluded.kept, news = excluded.news, troubled = excluded.troubled,
       origin = excluded.origin, host_session = excluded.host_session, record = excluded.record`,
    job.id,
    job.spec.project,
    job.spec.rootJob,
    job.parent,
    job.ended_at && Date.parse(job.ended_at),
    kept,
    isUnread(job) && !job.runtime.announced,
    troubledColumn(job, kept),
    JSON.stringify(origin),
    origin.session,
    origin.process?.pid ?? null,
    encodeJob(job),
  );
  return job;
}

function troubledColumn(job: Job, kept: boolean): number {
  const { group } = triage(job);
  if (group === "needs you") return kept ? TROUBLED.needing : TROUBLED.stuck;
  return group === "finished" && isUnread(job) ? TROUBLED.unread : TROUBLED.ready;
}

function replaceJob(before: Job, job: Job): Job {
  let latest = job;
  const save = (each: Job): Job => {
    if (each.id === job.id) latest = each;
    return saveJob(each);
  };
  keepInStep(before, saveJob(job), { selectJobs, storedJob, saveJob: save });
  return latest;
}

/** A caller that names the job's kind may also change what only that kind has. */
export function updateJob<K extends JobKind = JobKind>(
  id: string,
  patch: JobPatch<NoInfer<K>> | ((job: Job<NoInfer<K>>) => JobPatch<NoInfer<K>>),
): Job<K> {
  return transaction(() => {
    const job = getJob(id) as Job<K>;
    const next = patched<K>(job, typeof patch === "function" ? patch(job) : patch);
    return replaceJob(job as Job, next as Job) as Job<K>;
  });
}

/** A job ends once: a second ending, as from two readers that both found it dead, changes nothing. */
export function endJob(id: string, ending: Ending): Job {
  const ended = transaction(() => {
    const job = getJob(id);
    if (!isActive(job)) return job;
    const error = ending.error && withFixFor(job, ending.error, storedJob);
    const over = patched(job, { phase: null, runtime: { proofRuns: undefined } });
    const next = { ...over, ...ending, error, ended_at: new Date().toISOString() } as Job;
    if (next.agent && next.attempts > 0) addToHistory(next);
    return replaceJob(job, next);
  });
  ringBell();
  return ended;
}

export function addToHistory(job: Job, { state, error }: Pick<Job, "state" | "error"> = job): void {
  execute(
    "INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    Date.now(),
    job.id,
    job.agent,
    job.model ?? job.observed_model,
    job.role,
    state,
    error?.code ?? null,
    error?.resets_at ?? null,
    elapsedMs(job),
    job.runtime.ownUsage?.input_tokens ?? null,
    job.runtime.ownUsage?.output_tokens ?? null,
    job.result.usage_incomplete ? null : (job.runtime.ownUsage?.cost_usd ?? null),
    // An inspector shows the proof of another's work.
    writes(job) ? (job.proof?.passed ?? null) : null,
  );
}
