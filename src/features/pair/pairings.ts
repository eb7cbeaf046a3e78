// An on-demand pairing is one thread of review jobs, and has the id of the first.

import { advice, option } from "../../advice.ts";
import type { Caller } from "../../config/host.ts";
import { ClaudorError, EXIT } from "../../errors.ts";
import { findRoot } from "../../git/find-root.ts";
import type { Job } from "../../jobs/job.ts";
import type { Origin } from "../../jobs/notify/origin.ts";
import { currentOrigin } from "../../jobs/notify/sessions.ts";
import { selectJobs } from "../../jobs/records.ts";
import { reapDeadJobs } from "../../jobs/run/reap.ts";
import type { Options } from "../../operations/catalog.ts";
import { isRunning } from "../../process/identity.ts";
import * as s from "../../schema.ts";
import { documents } from "../../store/documents.ts";
import { findProject } from "../../store/projects.ts";
import type { TurnParams } from "../ask/kind.ts";

/** Oldest first. */
export type Pairing = [Job, ...Job[]];

/** The ids of each project's open pairings. */
const open = documents("pairings", s.strings, "This project's pairings count as ended. Start a new one.");

export function paramsOf(turn: Job): TurnParams {
  const { pinned, seen } = turn.kind === "review" ? turn.params : {};
  if (!pinned || !seen) throw new Error(`Job ${turn.id} is no turn of a pairing.`);
  return { pinned, seen };
}

export function lastTurn(pairing: Pairing): Job {
  return pairing.at(-1) as Job;
}

export function markOpen({ thread, spec }: Job, isOpen: boolean): void {
  open.change(String(spec.project), (ids = []) =>
    isOpen ? [...ids, thread] : ids.filter((id) => id !== thread),
  );
}

/** One that nobody ended goes when its jobs are pruned. */
export async function openPairings(cwd: string): Promise<Pairing[]> {
  const ids = open.get(String(findProject(findRoot(cwd).root))) ?? [];
  const threads = await Promise.all(
    ids.map((id) => reapDeadJobs(selectJobs("family = ? AND parent IS NULL ORDER BY seq", id))),
  );
  return threads.filter((turns): turns is Pairing => turns.length > 0);
}

export type PairingFlags = Pick<Options<"pair end">, "id"> & Caller;

export async function findPairing({ cwd, host, id }: PairingFlags): Promise<Pairing> {
  const all = await openPairings(cwd);
  const here = currentOrigin(host);
  const own = all.filter(
    ([{ spec }]) => spec.origin.host === here.host && spec.origin.session === here.session,
  );
  const free = all.filter(([{ spec }]) => !heldByAnother(spec.origin, here));
  const named = id === undefined ? null : all.filter((turns) => turns.some((turn) => turn.id.startsWith(id)));
  const [found, ...others] = named ?? (own.length > 0 ? own : free);
  if (!found) {
    throw new ClaudorError("no_pairing", `No pairing${id ? ` with the id "${id}"` : ""} is open here.`, {
      fix: all[0] ? advice`To use another: ${option("id", all[0][0].id)}` : { op: "pair start", help: true },
    });
  }
  if (others.length === 0) return found;
  const names = [found, ...others].map(([first]) => `${first.id} (${first.agent})`);
  throw new ClaudorError("ambiguous_pairing", `Several pairings are open: ${names.join(", ")}.`, {
    fix: advice`Add ${option("id", found[0].id)}`,
    exit: EXIT.usage,
  });
}

/** A session does not go on with, or end, the pairing of another that is still running. The user's shell may. */
function heldByAnother({ process: owner }: Origin, here: Origin): boolean {
  const sameHost = Bun.deepEquals(owner, here.process);
  return !!owner && !!here.process && !sameHost && isRunning(owner);
}
