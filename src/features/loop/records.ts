import { join, relative } from "node:path";
import type { Settings } from "../../config/settings.ts";
import { wasPinnedHere } from "../../git/pins.ts";
import type { Repo } from "../../git/repo.ts";
import { isActive, type Job } from "../../jobs/job.ts";
import { latestInThread, storedJob } from "../../jobs/records.ts";
import { reapIfDead } from "../../jobs/run/reap.ts";
import { transaction } from "../../store/database.ts";
import { documents } from "../../store/documents.ts";
import { findProject } from "../../store/projects.ts";
import { isInside } from "../../workspace/paths.ts";
import { completed, Loop, type LoopRef, type Round } from "./loop.ts";

export const loops = documents(
  "loop",
  Loop,
  "Its approvals no longer count. The next review or inspection starts a new loop.",
);

type Kind = "reviews" | "builds" | "inspections";
const KINDS: Kind[] = ["reviews", "builds", "inspections"];

/** Undefined if the loop has ended meanwhile: a late verdict must not land in its successor. */
export function changeLoop({ key, id }: LoopRef, change: (loop: Loop) => Partial<Loop>): Loop | undefined {
  return transaction(() => {
    const loop = loops.get(key);
    return loop?.id === id ? loops.change(key, () => ({ ...loop, ...change(loop) })) : undefined;
  });
}

/** Both the starter and the supervisor record a round, in either order. An ending is never taken back. */
export function saveRound<K extends Kind>(ref: LoopRef, kind: K, round: Loop[K][number]): Loop | undefined {
  return changeLoop(ref, (loop) => {
    const rounds: Round[] = loop[kind];
    const at = rounds.findIndex(({ job }) => job === round.job);
    if (at === -1) return { [kind]: [...rounds, round] };
    return rounds[at]?.state === "running" ? { [kind]: rounds.with(at, round) } : {};
  });
}

/** The loop under `key`, with the rounds of jobs that died marked as failed. */
export async function readLoop(key: string): Promise<Loop | undefined> {
  const loop = loops.get(key);
  if (!loop) return undefined;
  for (const kind of KINDS) {
    for (const round of loop[kind].filter(({ state }) => state === "running")) {
      const stored = jobOf(round);
      const job = stored && (await reapIfDead(stored));
      if (!job || !isActive(job))
        saveRound(loop, kind, { ...round, state: "failed", error: job?.error ?? undefined });
    }
  }
  const build = lastBuildJob(loop);
  if (build) await reapIfDead(build);
  return loops.get(key);
}

/** The checkout's loop. */
export async function loopIn(repo: Repo, settings: Settings): Promise<Loop | undefined> {
  return withAgreedProof(await storedLoopIn(repo), settings);
}

/** The same, for a reader that has no use for its proof, and so need not wait for the settings. */
export async function storedLoopIn(repo: Repo): Promise<Loop | undefined> {
  const stored = await readLoop(String(findProject(repo.cwd)));
  if (!stored || !(await belongsTo(repo, stored))) return undefined;
  return stored.root === repo.cwd ? stored : changeLoop(stored, (each) => movedTo(repo.cwd, each));
}

/** Unless a flag has named the proof, it follows the settings. */
export function withAgreedProof(loop: Loop | undefined, settings: Settings): Loop | undefined {
  return !loop || loop.proofGiven ? loop : { ...loop, proof: settings.get("proof") ?? loop.proof };
}

export function hasDamagedLoop(repo: Repo): boolean {
  const key = String(findProject(repo.cwd));
  return loops.keys().includes(key) && !loops.get(key);
}

/** Another clone at the same path has none of the loop's trees, and none of its approvals. */
async function belongsTo(repo: Repo, { id, base, proved, inspections }: Loop): Promise<boolean> {
  return !(base || proved || completed(inspections).length > 0) || (await wasPinnedHere(repo, id));
}

function movedTo(root: string, loop: Loop): Partial<Loop> {
  const move = (path: string): string =>
    isInside(loop.root, path) ? join(root, relative(loop.root, path)) : path;
  return {
    root,
    plan: loop.plan && move(loop.plan),
    log: loop.log && move(loop.log),
    reviews: loop.reviews.map((round) => ({ ...round, plan: move(round.plan) })),
  };
}

/** Undefined once it is pruned. */
export function jobOf(round: Round | undefined): Job | undefined {
  return round && storedJob(round.job);
}

/** The latest job of the loop's builder, which `resume` may have carried further. */
export function lastBuildJob({ builds }: Loop): Job | undefined {
  const job = jobOf(builds.at(-1));
  return job && latestInThread(job);
}

export function runningRound(loop: Loop): Round | undefined {
  return KINDS.flatMap((kind): Round[] => loop[kind]).find(({ state }) => state === "running");
}
