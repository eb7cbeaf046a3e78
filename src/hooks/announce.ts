import { awaitNews, collectNews } from "../jobs/notify/news.ts";
import { claimJob, type News } from "../jobs/notify/notices.ts";
import { startedJobIn } from "../render/job/started.ts";
import { findProject } from "../store/projects.ts";
import type { HookEvent, Reply } from "./event.ts";

/** Tells the session of jobs that have ended. */
export async function announceJobs(event: HookEvent): Promise<Reply | undefined> {
  const { session, moment, payload } = event;
  const started =
    moment === "tool" && session.host === "cursor" && startedJobIn(JSON.stringify(payload.tool_output ?? ""));
  if (started) await claimJob(started, session);
  if (!event.heard) return;

  // Other people's jobs do not interrupt a turn, and are not spent on a run that nobody watches.
  const open = moment !== "tool" && session.attended;
  const projects = open ? event.roots.flatMap((root) => findProject(root) ?? []) : [];
  return { context: await describe(await collectNews({ session, projects }), event) };
}

/** Waits for one of the session's own jobs to end. Only Claude Code can be woken. */
export async function awaitJobs(event: HookEvent, signal: AbortSignal): Promise<string | undefined> {
  const { session } = event;
  if (session.host !== "claude" || !session.attended || !event.heard) return;
  return describe(await awaitNews(session, signal), event);
}

async function describe(news: News | null, { session }: HookEvent): Promise<string | undefined> {
  if (!news) return undefined;
  const { withUserEdits } = await import("../jobs/find.ts");
  // The notice is marked as delivered, so a copy that cannot be read must not stop it.
  const edited = await Promise.all(news.jobs.map((job) => withUserEdits(job, job.repo).catch(() => job)));
  const jobs = edited.some(({ runtime }) => runtime.landed)
    ? await (await import("../jobs/applied/in-checkout.ts")).allWithPresence(edited, { search: false })
    : edited;
  return (await import("../render/job/notice.ts")).newsText({ ...news, jobs }, session);
}
