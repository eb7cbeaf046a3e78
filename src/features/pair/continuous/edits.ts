// The edit hook appends the time to a file, and a watcher that lives only while there is work does the rest.
import { appendFileSync, existsSync } from "node:fs";
import { launchAndLeave } from "../../../jobs/run/launch.ts";
import { isLocked, lockFile } from "../../../store/lock.ts";
import { stateHome } from "../../../store/paths.ts";
import { type Continuous, consents, pauseOf } from "./state.ts";

type Project = Pick<Continuous, "project">;

export function editsFile({ project }: Project): string {
  return `${stateHome()}/pair-${project}.edits`;
}

export function watcherLock({ project }: Project): string {
  return lockFile(`pair-${project}`);
}

export function noteEdit(state: Project, at = Date.now()): void {
  appendFileSync(editsFile(state), `${at}\n`, { mode: 0o600 });
}

/** Ends the quiet period, by noting an edit that is long overdue. */
export function hurry(state: Project): void {
  noteEdit(state, 0);
}

/** Whether a review is running, or may follow the quiet period. */
export function hasWork(state: Continuous): boolean {
  if (!pauseOf(state) && existsSync(editsFile(state))) return true;
  // The watcher records its start before it removes that file, so the store is read second.
  const now = consents.get(String(state.project));
  return !!now && (!!now.inFlight || (now.starting && !pauseOf(now)));
}

/** Also replaces a watcher that was killed. */
export function ensureWatcher(root: string, state: Continuous): void {
  if (hasWork(state) && !isLocked(watcherLock(state))) launchAndLeave(["pair-watch", root]);
}
