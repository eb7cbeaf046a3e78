import { isRunning } from "../../process/identity.ts";
import { tryLock } from "../../store/lock.ts";
import { jobFile } from "../../store/paths.ts";
import { isActive, isUnread, type Job } from "../job.ts";
import { waitForJobs } from "../run/wait.ts";
import { type News, takeNews } from "./notices.ts";
import type { Session } from "./sessions.ts";

/** Lets a `claudor wait` on the same job show the result first, which makes a notice needless. */
const READER_MS = 250;

/** Waits until one of the session's jobs has news. Null when none is left, or other waiters cover them all. */
export async function waitForNews(session: Session, jobs: Job[], signal: AbortSignal): Promise<News | null> {
  using locks = new DisposableStack();
  let ids = jobs.map(({ id }) => id).filter((id) => locks.use(tryLock(jobFile(id, "waiter"))));
  // A waiter that outlives a killed host must leave the news to the next session.
  const hostLeft = (): boolean => !!session.process && !isRunning(session.process);
  while (ids.length > 0 && !signal.aborted) {
    const seen = await waitForJobs(ids, { signal, enough: (jobs) => !jobs.every(isActive) || hostLeft() });
    if (seen.some(isUnread)) await Bun.sleep(READER_MS);
    if (hostLeft()) return null;
    const news = await takeNews({ session, projects: [] });
    if (news) return news;
    ids = seen.filter(isActive).map(({ id }) => id);
  }
  return null;
}
