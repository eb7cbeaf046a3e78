// An opened copy may still be in the user's editor when a follow-up's agent works there. Nothing tells their edits
// from the agent's, which may write over them or be discarded, so each state that the files pass through is saved.
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { savedFolder } from "../../../store/paths.ts";
import { writePatch } from "../../../workspace/changes.ts";
import type { Job } from "../../job.ts";
import { presentState } from "../capture.ts";
import { repoOf } from "../job-workspace.ts";
import { noteSaved } from "./saved-work.ts";

const PAUSE = { leastMs: 200, timesLook: 5 };

export async function saveStepsOfTurn(job: Job): Promise<AsyncDisposable> {
  const repo = await repoOf(job);
  const folder = savedFolder(job.id, "steps");
  let last = (await presentState(job, repo)).tree;
  const saveStep = async (): Promise<void> => {
    const { tree } = await presentState(job, repo);
    if (tree === last) return;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const name = `${String(readdirSync(folder).length + 1).padStart(3, "0")}.patch`;
    await writePatch(repo, last, tree, join(folder, name));
    noteSaved(job.id, [{ what: "steps", path: folder }]);
    last = tree;
  };

  const ended = new AbortController();
  const watching = (async () => {
    for (let pauseMs = PAUSE.leastMs, isLast = false; !isLast; ) {
      isLast = await sleep(pauseMs, false, { signal: ended.signal }).catch(() => true);
      const started = performance.now();
      // Git fails on a file that goes while it reads, and the next look has that step too.
      await saveStep().catch(() => {});
      pauseMs = Math.max(PAUSE.leastMs, (performance.now() - started) * PAUSE.timesLook);
    }
  })();
  return {
    async [Symbol.asyncDispose]() {
      ended.abort();
      await watching;
    },
  };
}
