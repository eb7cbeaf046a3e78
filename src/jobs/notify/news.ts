// How a hook gets its session's news. Most find none, so what settles or waits is loaded late.
import { isAbandoned } from "../run/liveness.ts";
import { jobsUnderWay, type Listener, type News, startedBy, takeNews } from "./notices.ts";
import type { Session } from "./sessions.ts";

/** A job whose supervisor died is ended first, so that its crash is news too. */
export async function collectNews(listener: Listener): Promise<News | null> {
  const { session, projects } = listener;
  const lost = jobsUnderWay().filter(
    (job) => (projects.includes(job.spec.project) || startedBy(session, job.spec.origin)) && isAbandoned(job),
  );
  if (lost.length > 0) await (await import("../run/reap.ts")).reapDeadJobs(lost);
  return takeNews(listener);
}

/** Null at once when the session has no job under way. */
export async function awaitNews(session: Session, signal: AbortSignal): Promise<News | null> {
  const own = jobsUnderWay().filter(({ spec }) => startedBy(session, spec.origin));
  // A job may end just after the hook that runs beside this one has looked.
  const news = takeNews({ session, projects: [] });
  if (news || own.length === 0) return news;
  return (await import("./wait-for-news.ts")).waitForNews(session, own, signal);
}
