// Who hears that a job has ended. Every query here is answered from an index, however many jobs are stored.
import { isRunning } from "../../process/identity.ts";
import { row, rows, transaction } from "../../store/database.ts";
import type { Job } from "../job.ts";
import { type Origin, originIn } from "./origin.ts";
import { isGone, type Session } from "./sessions.ts";

/** A session, and the projects whose ownerless jobs it will also hear of. */
export interface Listener {
  session: Session;
  projects: number[];
}

export interface News {
  jobs: Job[];
  /** The ids of those that did not fit. */
  more: string[];
}

/** One origin's unannounced jobs in one project. */
interface Batch {
  project: number;
  origin: string;
}

/** Hosts cut long hook output. */
const MOST_IN_FULL = 8;

export function startedBy(session: Session, origin: Origin): boolean {
  if (origin.host !== session.host) return false;
  if (origin.process && session.process) {
    // `/clear` changes the session's id and keeps its process.
    if (Bun.deepEquals(origin.process, session.process)) return true;
    if (origin.session === session.session && isRunning(origin.process)) return false;
  }
  return origin.session === session.session;
}

/** Marks the listener's news as announced and returns it, so that no other hook can deliver it too. */
export async function takeNews(listener: Listener): Promise<News | null> {
  const batches = [...ownBatches(listener.session), ...ownerlessBatches(listener)];
  if (batches.length === 0) return null;
  const { storedJob } = await import("../records.ts");
  return transaction(() => {
    const ids = batches
      .flatMap(announce)
      .sort((a, b) => b.seq - a.seq)
      .map(({ id }) => id);
    const jobs = ids
      .slice(0, MOST_IN_FULL)
      .reverse()
      .flatMap((id) => storedJob(id) ?? []);
    return jobs.length > 0 ? { jobs, more: ids.slice(MOST_IN_FULL) } : null;
  });
}

function announce({ project, origin }: Batch): { id: string; seq: number }[] {
  return rows(
    `UPDATE jobs SET news = 0,
     record = iif(json_valid(record), json_set(record, '$.inner.announced', json('true')), record)
     WHERE news AND project = ? AND origin = ? RETURNING id, seq`,
    project,
    origin,
  );
}

function ownBatches(session: Session): Batch[] {
  return rows<Batch>(
    `SELECT project, origin FROM jobs WHERE news AND host_session = ?
     UNION SELECT project, origin FROM jobs WHERE news AND host_pid = ?`,
    session.session,
    session.process?.pid ?? null,
  ).filter(({ origin }) => startedBy(session, originIn(origin)));
}

function ownerlessBatches({ session, projects }: Listener): Batch[] {
  const batches: Batch[] = [];
  for (const project of projects) {
    // One step per origin, since another session may have any number of jobs waiting for it.
    for (let next = nextOrigin(project, ""); next; next = nextOrigin(project, next.origin)) {
      const origin = originIn(next.origin);
      const unaddressed = origin.host === session.host && !origin.session && !session.process;
      if (unaddressed || isGone(origin, next.ended_at)) batches.push({ project, origin: next.origin });
    }
  }
  return batches;
}

function nextOrigin(project: number, after: string): { origin: string; ended_at: number } | undefined {
  return row(
    "SELECT origin, ended_at FROM jobs WHERE news AND project = ? AND origin > ? ORDER BY origin LIMIT 1",
    project,
    after,
  );
}

/** Gives a job whose session was unknown at its start to the session that saw it start. */
export async function claimJob(id: string, { host, session }: Session): Promise<void> {
  const { storedJob, updateJob } = await import("../records.ts");
  const origin = storedJob(id)?.spec.origin;
  if (origin?.host === host && !origin.session) updateJob(id, { spec: { origin: { ...origin, session } } });
}
