import { rmSync } from "node:fs";
import { loadSettings, type Settings } from "../../../config/settings.ts";
import { toFailure } from "../../../errors.ts";
import { pin, unpin, wasPinnedHere } from "../../../git/pins.ts";
import { openRepo } from "../../../git/repo.ts";
import { cancelJob } from "../../../jobs/run/cancel.ts";
import { waitForJob } from "../../../jobs/run/wait.ts";
import { until } from "../../../store/bell.ts";
import { readIfPresent } from "../../../store/files.ts";
import { tryLock } from "../../../store/lock.ts";
import { plural } from "../../../text/count.ts";
import { leftOutNotes } from "../../../verify/sending/filter.ts";
import { startReviewerTurn } from "../reviewer.ts";
import { editsFile, hasWork, watcherLock } from "./edits.ts";
import { findDrift, planReview } from "./plan-review.ts";
import { afterFault, afterReview, afterSkip } from "./record-review.ts";
import { type Continuous, consents, continuousAt, pauseOf } from "./state.ts";
import { pinOwner, update } from "./update.ts";

/** Used when the settings are themselves the fault. */
const FAULT_PAUSE_MS = 3_600_000;

/** Runs reviews one at a time, in a process of its own, until no edit is left. */
export async function watch(root: string): Promise<void> {
  // The state is read with the lock released, so an edit that saw it held is never missed.
  for (let state = continuousAt(root); state && hasWork(state); state = continuousAt(root)) {
    using only = tryLock(watcherLock(state));
    if (!only) return;
    let pauseMs = FAULT_PAUSE_MS;
    try {
      const settings = await loadSettings(root);
      pauseMs = settings.get("pair.pause");
      const due = await untilDue(root, settings);
      if (due && !due.inFlight) await startNext(root, due, settings);
      await finishInFlight(root, state, pauseMs);
    } catch (error) {
      rmSync(editsFile(state), { force: true });
      update(state, (state) => afterFault(state, toFailure(error), pauseMs));
    }
  }
}

/** Null when there is no longer anything to do. */
async function untilDue(root: string, settings: Settings): Promise<Continuous | null | undefined> {
  const [quiet, maxWait] = [settings.get("pair.quiet"), settings.get("pair.maxWait")];
  const look = (): Continuous | null | undefined => {
    const state = continuousAt(root);
    if (!state || !hasWork(state)) return null;
    const ages = (readIfPresent(editsFile(state))?.match(/\d+/g) ?? []).map((at) => Date.now() - Number(at));
    const due = ages.every((age) => Math.abs(age) >= quiet) || ages.some((age) => age >= maxWait);
    return due || state.inFlight ? state : undefined;
  };
  return until(look, { everyMs: Math.min(quiet, 250) });
}

async function startNext(root: string, state: Continuous, settings: Settings): Promise<void> {
  const repo = await openRepo(root);
  // Another repository may have taken the path where consent was given.
  if (!(await wasPinnedHere(repo, pinOwner(state)))) return consents.remove(String(state.project));
  update(state, () => ({ starting: true }));
  rmSync(editsFile(state), { force: true });
  const drift = await findDrift(root, state);
  const { prompt, attachments, change, rechecked } = await planReview(state, drift);
  const { tree } = drift.source.snapshot;
  await pin(repo, pinOwner(state), { next: tree });
  if (prompt === null)
    return void update(state, (state) => afterSkip(state, tree, leftOutNotes(change.leftOut)));

  const files = change.patches.length;
  const job = await startReviewerTurn({
    cwd: root,
    host: "claude",
    route: state.route,
    source: drift.source,
    settings,
    title: `Review of ${plural(files, "changed file")}`,
    prompt,
    attachments,
    change,
    order: rechecked.length > 0 ? { besides: "files" } : {},
    rechecks: state.findings.filter(({ id }) => rechecked.includes(id)),
    series: {
      pairing: "continuous",
      settles: state.findings.every(({ id, severity }) => severity === "low" || rechecked.includes(id)),
    },
    quiet: true,
    limits: { timeoutMs: settings.get("pair.timeout") },
  });
  const inFlight = { job: job.id, tree, files, rechecked };
  const now = update(state, () => ({ starting: false, inFlight }));
  // It was turned off or paused while the job started.
  if (!now || pauseOf(now)) await cancelJob(job.id);
}

async function finishInFlight(root: string, { project }: Continuous, pauseMs: number): Promise<void> {
  const inFlight = consents.get(String(project))?.inFlight;
  const job = inFlight && (await waitForJob(inFlight.job));
  const state = update({ project }, (state) => (job ? afterReview(state, job, pauseMs) : {}));
  const repo = await openRepo(root);
  if (job) await unpin(repo, [job.id]);
  if (state) await pin(repo, pinOwner(state), { reviewed: state.reviewed });
  else await unpin(repo, [pinOwner({ project })]);
}
