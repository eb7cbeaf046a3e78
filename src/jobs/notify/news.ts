// How a hook gets its session's news. Most find none, so what settles or waits is loaded late.
import type { Job } from "../job.ts";
import { isWorkedOn } from "../run/liveness.ts";
import { type Listener, type News, startedBy, takeNews } from "./notices.ts";
import { originIn } from "./origin.ts";
import type { Session } from "./sessions.ts";
import { type Glance, jobsUnderWay } from "./under-way.ts";

/** A job whose supervisor died is ended first, so that its crash is news too. */
export async function collectNews(listener: Listener): Promise<News | null> {
  const { session, projects } = listener;
  const lost = jobsUnderWay().filter(
    (job) => (projects.includes(job.project) || startedBy(session, originIn(job.origin))) && !isWorkedOn(job),
  );
  if (lost.length > 0) await (await import("../run/reap.ts")).reapDeadJobs(await inFull(lost));
  return takeNews(listener);
}

/** Null at once when the session has no job under way. */
export async function awaitNews(session: Session, signal: AbortSignal): Promise<News | null> {
  const own = jobsUnderWay().filter(({ origin }) => startedBy(session, originIn(origin)));
  // A job may end just after the hook that runs beside this one has looked.
  const news = await takeNews({ session, projects: [] });
  if (news || own.length === 0) return news;
  return (await import("./wait-for-news.ts")).waitForNews(session, await inFull(own), signal);
}

async function inFull(glances: Glance[]): Promise<Job[]> {
  const { storedJob } = await import("../records.ts");
  return glances.flatMap(({ id }) => storedJob(id) ?? []);
}
