import { isActive } from "../jobs/job.ts";
import { selectJobs } from "../jobs/records.ts";
import { settleJob } from "../jobs/settle.ts";
import { transaction } from "../store/database.ts";
import { findProject } from "../store/projects.ts";
import { type Loop, type LoopRef, loops, type Round } from "./loop.ts";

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
      const [stored] = selectJobs("id = ?", round.job);
      const job = stored && (await settleJob(stored));
      if (!job || !isActive(job))
        saveRound(loop, kind, { ...round, state: "failed", error: job?.error ?? undefined });
    }
  }
  return loops.get(key);
}

export function loopAt(root: string): Promise<Loop | undefined> {
  return readLoop(String(findProject(root)));
}

export function runningRound(loop: Loop): Round | undefined {
  return KINDS.flatMap((kind): Round[] => loop[kind]).find(({ state }) => state === "running");
}
