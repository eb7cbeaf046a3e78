import { advice, option } from "../../advice.ts";
import { otherSide, requireHost } from "../../config/host.ts";
import type { Settings } from "../../config/settings.ts";
import { loadSettings } from "../../config/settings.ts";
import { ClaudorError, usageError } from "../../errors.ts";
import type { Location } from "../../git/find-root.ts";
import { findRoot } from "../../git/find-root.ts";
import { findJob, requireEnded } from "../../jobs/find.ts";
import type { Job } from "../../jobs/job.ts";
import { inRecord, latestInThread, selectJobs } from "../../jobs/records.ts";
import { reapIfDead } from "../../jobs/run/reap.ts";
import { refuseWhereJobsCannotRun, startJob } from "../../jobs/run/start.ts";
import type { Options } from "../../operations/catalog.ts";
import { findProject } from "../../store/projects.ts";
import { paragraphs } from "../../verify/review/prompts.ts";
import { attachmentsText } from "../../verify/sending/attachments.ts";
import { hideSecrets } from "../../verify/sending/hide-values.ts";
import { knownSecrets } from "../../verify/sending/known-secrets.ts";
import { reviewerCopy } from "../../verify/sending/reviewer-copy.ts";
import { takeSource } from "../../workspace/snapshot.ts";
import { checkInPlace } from "../delegate/in-place.ts";
import { chooseLimits } from "../delegate/options.ts";
import { attach, briefedRequest, checkMessage, whereToLook } from "./briefing.ts";
import type { Route } from "./kind.ts";
import { checkPaths, refuseNewIncludes } from "./named-paths.ts";
import { chooseRoute, repeatRoute } from "./route.ts";

export type AskOptions = Options<"ask">;

/** Puts one read-only question to an agent, and returns as soon as its job has started. */
export async function ask(question: string, options: AskOptions): Promise<Job> {
  const text = checkMessage(question, "The question", { op: "ask", example: "why?", agent: "codex" });
  refuseWhereJobsCannotRun();
  const location = findRoot(options.cwd);
  const settings = await loadSettings(location.cwd);
  const previous = options.session === undefined ? undefined : await findSession(options.session, location);
  const route = await (previous ? followUp(previous, options, settings) : firstQuestion(options, settings));
  const limits = chooseLimits(options, settings, previous?.spec);
  const paths = checkPaths(options, location);
  if (!location.inGit) await checkInPlace(route.worker, location);

  const [source, attachments, keys] = await Promise.all([
    location.inGit
      ? takeSource(location.root).then((source) => reviewerCopy(source, { history: true }))
      : null,
    attach(route, location, paths),
    knownSecrets({ cwd: location.root }),
  ]);
  const sent = hideSecrets(text, keys);
  if (sent !== text) attachments.hidden.push("the question");
  return startJob({
    cwd: options.cwd,
    host: options.host,
    kind: "ask",
    role: "ask",
    params: route,
    task: paragraphs(sent, !previous && whereToLook(route, paths.include), attachmentsText(attachments)),
    title: sent,
    worker: route.worker,
    source,
    place: source ? "workspace" : "checkout",
    settings,
    previous,
    limits,
    ...briefedRequest(route, attachments),
  });
}

function firstQuestion(options: AskOptions, settings: Settings): Promise<Route> {
  const agent =
    options.agent ??
    (options.harness ? "grok" : (settings.get("agent") ?? otherSide(requireHost(options.host))));
  return chooseRoute(agent, options, settings);
}

/** The route stays. The model and effort do too, unless they are given again. */
async function followUp(previous: Job<"ask">, options: AskOptions, settings: Settings): Promise<Route> {
  refuseNewIncludes(options);
  const earlier = previous.params;
  const { agent, worker, harness } = earlier;
  const otherAgent = options.agent !== undefined && options.agent !== agent && options.agent !== worker.agent;
  if (otherAgent || (options.harness ?? harness) !== harness) {
    throw usageError(
      `That session is with ${agent} through ${harness}, and cannot move.`,
      advice`Leave out ${option("agent")} and ${option("harness")}, or leave out ${option("session")}.`,
    );
  }
  const cli = options.cli ?? worker.cli ?? undefined;
  const route = await chooseRoute(agent, { ...repeatRoute(earlier, options), cli }, settings);
  const { model, model_source } = options.model === undefined ? worker : route.worker;
  return { ...route, worker: { ...route.worker, model, model_source } };
}

/** The latest job of the conversation. */
async function findSession(id: string, { root }: Location): Promise<Job<"ask">> {
  const project = findProject(root) ?? -1;
  const [bySession] = selectJobs(
    `project = ? AND parent IS NULL AND (id = ?2 OR ${inRecord("session_id")} = ?2) ORDER BY seq DESC LIMIT 1`,
    project,
    id,
  );
  const named = bySession ?? (await findJob(id, root));
  const latest = await reapIfDead(latestInThread(named));
  if (latest.kind === "ask" && named.spec.project === project && requireEnded(latest).session_id)
    return latest;
  throw new ClaudorError("not_resumable", `Job ${named.id} left no question's session in this repository.`, {
    fix: advice`Leave out ${option("session")}.`,
  });
}
