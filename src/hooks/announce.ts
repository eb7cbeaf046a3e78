import { isAbandoned } from "../jobs/liveness.ts";
import { claimJob, jobsUnderWay, type News, startedBy, takeNews } from "../jobs/notices.ts";
import { startedJobIn } from "../render/started.ts";
import { findProject } from "../store/projects.ts";
import type { HookEvent, Reply } from "./event.ts";

/** Tells the session of jobs that have ended. */
export async function announceJobs(event: HookEvent): Promise<Reply | undefined> {
  const { session, moment, payload } = event;
  const started =
    moment === "tool" && session.host === "cursor" && startedJobIn(JSON.stringify(payload.tool_output ?? ""));
  if (started) claimJob(started, session);
  if (!event.heard) return;

  // Other people's jobs do not interrupt a turn, and are not spent on a run that nobody watches.
  const open = moment !== "tool" && session.attended;
  const projects = open ? event.roots.flatMap((root) => findProject(root) ?? []) : [];
  const lost = jobsUnderWay().filter(
    (job) =>
      (projects.includes(job.inner.project) || startedBy(session, job.inner.origin)) && isAbandoned(job),
  );
  if (lost.length > 0) await (await import("../jobs/settle.ts")).settleJobs(lost);
  return { context: await describe(takeNews({ session, projects }), event) };
}

/** Waits for one of the session's own jobs to end. Only Claude Code can be woken. */
export async function awaitJobs(event: HookEvent, signal: AbortSignal): Promise<string | undefined> {
  const { session } = event;
  if (session.host !== "claude" || !session.attended || !event.heard) return;
  const own = jobsUnderWay().filter(({ inner }) => startedBy(session, inner.origin));
  // A job may end just after the hook that runs beside this one has looked.
  const news =
    takeNews({ session, projects: [] }) ??
    (own.length > 0
      ? await (await import("../jobs/wait-for-news.ts")).waitForNews(session, own, signal)
      : null);
  return describe(news, event);
}

async function describe(news: News | null, { session }: HookEvent): Promise<string | undefined> {
  return news ? (await import("../render/notice.ts")).newsText(news, session) : undefined;
}
