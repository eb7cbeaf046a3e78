import { existsSync } from "node:fs";
import { advice } from "../advice.ts";
import { ClaudorError, usageError } from "../errors.ts";
import { findRoot } from "../git/find-root.ts";
import { forgetSessions } from "../jobs/notify/sessions.ts";
import type { Options } from "../operations/catalog.ts";
import { storePath } from "../store/paths.ts";
import { obstaclesIn } from "./obstacles.ts";
import { coversUser, isInstalled, namedHosts, type Place, placeOf } from "./places.ts";
import { type Plan, planSetup, planUninstall } from "./plan.ts";
import { readReceipt, saveReceipt } from "./receipt.ts";
import { addEntries } from "./settings-edits.ts";
import { checkWritable, isWritable, removeIfEmpty, writeExactly } from "./user-files.ts";

export interface SetupOptions extends Options<"setup"> {
  /** Sees every change before any is made. False leaves all as it is. */
  confirm(plans: Plan[]): boolean | Promise<boolean>;
}

export interface Outcome {
  plans: Plan[];
  applied: boolean;
}

export async function setup(options: SetupOptions): Promise<Outcome> {
  const places = placesFor(options).filter(({ host }) => options.host || isInstalled(host));
  if (places.length === 0) {
    throw new ClaudorError("no_host", "Neither Claude Code nor Cursor was found.", {
      fix: advice`Install one, or name it: ${{ op: "setup", host: "claude" }}`,
    });
  }
  const { root } = findRoot(options.cwd);
  return await carryOut(
    places,
    (place) => notingObstacles(leavingReadOnlySettings(planSetup(place)), root),
    options,
  );
}

function notingObstacles(plan: Plan, root: string): Plan {
  const notes = obstaclesIn(plan.place.host, root).map(({ detail, fix }) => `Note that ${detail}. ${fix}.`);
  return { ...plan, notes: [...plan.notes, ...notes] };
}

/** A settings file that another tool manages, such as Nix, is read-only on purpose. Its entries are shown instead. */
function leavingReadOnlySettings(plan: Plan): Plan {
  const locked = plan.changes.filter(
    ({ path, before, adds }) => before !== null && adds && !isWritable(path),
  );
  for (const { path, adds = [] } of locked) {
    const earlier = plan.previous.settings[path];
    if (earlier) plan.receipt.settings[path] = earlier;
    else delete plan.receipt.settings[path];
    const json = addEntries(path, null, adds).text.trimEnd();
    plan.notes.push(`${path} is read-only, so it was left alone. Merge this into it yourself:\n${json}`);
  }
  return { ...plan, changes: plan.changes.filter((change) => !locked.includes(change)) };
}

export async function uninstall(options: SetupOptions): Promise<Outcome> {
  const outcome = await carryOut(placesFor(options).filter(readReceipt), planUninstall, options);
  for (const { place } of outcome.applied ? outcome.plans : []) {
    saveReceipt(place, null);
    forgetHooks(place);
  }
  return outcome;
}

function placesFor({ cwd, host, project }: SetupOptions): Place[] {
  const places = namedHosts(host).map((each) => placeOf(each, project ? findRoot(cwd).root : null));
  const users = places.find(coversUser);
  if (!users) return places;
  throw usageError(
    `${users.folder} holds your own settings, not a project's.`,
    "Leave out --project, or run this in a repository.",
  );
}

async function carryOut(
  places: Place[],
  plan: (place: Place) => Plan,
  options: SetupOptions,
): Promise<Outcome> {
  const shown = places.map(plan);
  const changes = shown.flatMap(({ changes }) => changes);
  if (options.dryRun) return { plans: shown, applied: false };
  for (const { path } of changes) checkWritable(path);
  if (changes.length > 0 && !(await options.confirm(shown))) return { plans: shown, applied: false };
  // Planned again, since a running host may have written to its settings while the user was reading.
  return { plans: places.map((place) => write(plan(place))), applied: true };
}

function write(plan: Plan): Plan {
  const { place, changes, previous, receipt } = plan;
  // Each file is recorded before it is written, so that an interrupted run can be repeated or uninstalled.
  const progress = { ...structuredClone(previous), folders: [...previous.folders, ...receipt.folders] };
  for (const { path, after } of changes) {
    const [file, settings] = [receipt.files[path], receipt.settings[path]];
    if (file) progress.files[path] = file;
    if (settings) progress.settings[path] = settings;
    saveReceipt(place, progress);
    writeExactly(path, after);
  }
  for (const folder of previous.folders.toSorted().reverse()) removeIfEmpty(folder);
  saveReceipt(place, receipt);
  return plan;
}

/** Or `delegate` would go on promising notices to open sessions. A hook that remains records them again. */
function forgetHooks({ host }: Place): void {
  try {
    if (existsSync(storePath())) forgetSessions(host);
  } catch (error) {
    // A broken store promises nothing, and is no reason to keep claudor installed.
    if (!(error instanceof ClaudorError)) throw error;
  }
}
