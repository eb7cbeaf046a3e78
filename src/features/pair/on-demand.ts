import { detectHost } from "../../config/host.ts";
import type { Settings } from "../../config/settings.ts";
import { loadSettings } from "../../config/settings.ts";
import { usageError } from "../../errors.ts";
import { findRoot } from "../../git/find-root.ts";
import { pin } from "../../git/pins.ts";
import { findRepo } from "../../git/repo.ts";
import { requireEnded } from "../../jobs/find.ts";
import type { Job } from "../../jobs/job.ts";
import { refuseWhereJobsCannotRun } from "../../jobs/run/start.ts";
import type { Limits } from "../../jobs/runtime.ts";
import type { Options } from "../../operations/catalog.ts";
import type { ReviewOrder } from "../../verify/review/kind.ts";
import { paragraphs, quoted } from "../../verify/review/prompts.ts";
import type { Attachments } from "../../verify/sending/attachments.ts";
import { attachmentsText } from "../../verify/sending/attachments.ts";
import { type FilteredChange, filterChange, leftOutNotes } from "../../verify/sending/filter.ts";
import { within } from "../../workspace/paths.ts";
import type { Source } from "../../workspace/snapshot.ts";
import { takeSource } from "../../workspace/snapshot.ts";
import { attach, checkMessage, whereToLook } from "../ask/briefing.ts";
import type { NamedPaths, Pinned } from "../ask/kind.ts";
import { checkPaths, refuseNewIncludes } from "../ask/named-paths.ts";
import type { RouteFlags } from "../ask/route.ts";
import type { TurnFlags } from "../delegate/options.ts";
import { chooseLimits } from "../delegate/options.ts";
import { treeOfCommit } from "../repo-facts.ts";
import type { AskConsent } from "./consent.ts";
import { agreeToPairing } from "./consent.ts";
import { findPairing, lastTurn, markOpen, paramsOf } from "./pairings.ts";
import { chooseReviewer, startReviewerTurn } from "./reviewer.ts";

export interface StartOptions extends Options<"pair start"> {
  askConsent: AskConsent;
}

export type SendOptions = Options<"pair send">;

const SETTING_THE_SCENE =
  "You are pairing with another coding agent, which makes all the edits. Answer its request in the summary, and report each problem as a finding.";

/** Returns as soon as the first turn's job has started. */
export async function startPairing(message: string, options: StartOptions): Promise<Job> {
  requireModelAndEffort(options);
  const task = checkMessage(message, "The task", 'Say what to review, as in "review this migration".');
  refuseWhereJobsCannotRun();
  const location = findRoot(options.cwd);
  const [settings] = await Promise.all([loadSettings(location.cwd), findRepo(location.root)]);
  const pinned = { route: await chooseReviewer(options, settings), task, ...checkPaths(options, location) };
  const limits = chooseLimits(options, settings);
  const notes = leftOutNotes((await attach(pinned.route, location, pinned)).leftOut);
  await agreeToPairing(
    pinned.route,
    { continuous: false, files: pinned.files, include: pinned.include, notes },
    options.askConsent,
  );

  const source = await takeSource(location.root);
  const briefing = await opening(pinned, source);
  const job = await startTurn({ ...options, pinned, source, settings, limits, title: task }, briefing);
  markOpen(job, true);
  return job;
}

/** Goes on in the same session, with what changed since the last turn that got an answer. */
export async function sendToPairing(message: string, options: SendOptions): Promise<Job> {
  refuseNewIncludes(options);
  const text = checkMessage(message || "Review what changed.", "The message", "Say what to look at.");
  refuseWhereJobsCannotRun();
  const pairing = await findPairing(options);
  const previous = requireEnded(lastTurn(pairing));
  const { pinned } = paramsOf(previous);
  refuseOtherRoute(pinned, options);
  const location = findRoot(options.cwd);
  const { files } = checkPaths(options, location);
  const [settings, source] = await Promise.all([loadSettings(location.cwd), takeSource(location.root)]);
  const limits = chooseLimits(options, settings, previous.spec);

  const answered = pairing.findLast(
    (turn) => turn.kind === "review" && turn.state === "done" && !turn.params.order.blocked,
  );
  // Its session may not know them all, since others reviewed the rest of a large change.
  const findings = answered?.review?.findings ?? [];
  const briefing = answered
    ? await update(pinned, source, { since: paramsOf(answered).seen, files })
    : await opening({ ...pinned, files: [...pinned.files, ...files] }, source);
  return startTurn(
    {
      ...options,
      host: hostOf(pairing, options),
      headBefore: answered?.spec.snapshot?.head,
      pinned,
      source,
      settings,
      limits,
      previous,
      title: text,
      earlier: { findings, answers: text },
    },
    { ...briefing, prompt: paragraphs(briefing.prompt, quoted("request", text)) },
  );
}

/** A shell that does not say who is asking goes on for the host that the pairing already knows. */
function hostOf(turns: Job[], { host }: SendOptions): string | undefined {
  if (host !== undefined || (detectHost() ?? "shell") !== "shell") return host;
  return turns.map(({ spec }) => spec.origin.host).findLast((each) => each !== "shell");
}

export function requireModelAndEffort({ model, effort }: Pick<RouteFlags, "model" | "effort">): void {
  const missing = [!model && "--model", !effort && "--effort"].filter(Boolean).join(" and ");
  if (!missing) return;
  throw usageError(`A pairing needs an exact ${missing}.`, "Ask the user; neither has a default.");
}

function refuseOtherRoute({ route }: Pinned, flags: RouteFlags): void {
  const pinned = { ...route, model: route.worker.model };
  for (const key of ["agent", "harness", "model", "effort"] as const) {
    if (flags[key] === undefined || flags[key] === pinned[key]) continue;
    throw usageError(
      `This pairing keeps its ${key}, ${pinned[key]}.`,
      `Leave out --${key}, or start another pairing.`,
    );
  }
}

interface Briefing {
  prompt: string;
  attachments: Attachments;
  change: FilteredChange;
}

async function opening(pinned: Pinned, source: Source): Promise<Briefing> {
  const { route, include, task } = pinned;
  const { repo, snapshot } = source;
  const attachments = await attach(route, findRoot(repo.cwd), pinned);
  const from = await treeOfCommit(repo, snapshot.head);
  const change = await filterChange(repo, { from, to: snapshot.tree, wanted: inScope(pinned) });
  const prompt = paragraphs(
    SETTING_THE_SCENE,
    whereToLook(route, include),
    attachmentsText({ ...attachments, leftOut: [] }),
    quoted("request", task),
    change.patches.length > 0 && "The diff below is what is not committed yet.",
  );
  return { attachments, change, prompt };
}

async function update(
  pinned: Pinned,
  { repo, snapshot }: Source,
  { since, files }: { since: string; files: string[] },
): Promise<Briefing> {
  const attachments = await attach(pinned.route, findRoot(repo.cwd), { files, include: [] });
  // A fix often reaches into a file that was not attached, so only include directories narrow a follow-up.
  const wanted = pinned.include.length > 0 ? inScope(pinned) : () => true;
  const change = await filterChange(repo, { from: since, to: snapshot.tree, wanted });
  const prompt = paragraphs(
    since === snapshot.tree && "No file has changed since your last turn.",
    attachmentsText({ ...attachments, leftOut: [] }),
    change.patches.length > 0 && "The diff below is what changed since your last turn.",
  );
  return { attachments, change, prompt };
}

function inScope({ files, include }: NamedPaths): (path: string) => boolean {
  const named = [...files, ...include];
  return named.length === 0 || named.includes(".") ? () => true : within(named);
}

interface Turn extends TurnFlags {
  pinned: Pinned;
  source: Source;
  settings: Settings;
  limits: Limits;
  title: string;
  previous?: Job;
  headBefore?: string | null;
  earlier?: ReviewOrder["earlier"];
}

async function startTurn({ pinned, limits, earlier, ...turn }: Turn, briefing: Briefing): Promise<Job> {
  const seen = turn.source.snapshot.tree;
  const job = await startReviewerTurn({
    ...turn,
    ...briefing,
    route: pinned.route,
    params: { pinned, seen },
    order: { earlier, besides: briefing.attachments.files.length > 0 ? "files" : "request" },
    limits,
    result: { follow_up: { op: "pair send", example: "what you changed" }, next: { op: "pair end" } },
  });
  await pin(turn.source.repo, job.id, { seen });
  return job;
}
