import { exists, isRunning, type ProcessIdentity } from "./identity.ts";
import { type ListedProcess, listProcesses, withDescendants } from "./list-processes.ts";

const TERM_GRACE_MS = 1000;
/** A process stuck in the kernel outlasts SIGKILL, but will run no more code of its own. */
const GIVE_UP_MS = 10_000;

export interface StopTarget {
  job: string;
  leader: ProcessIdentity | null;
  /** A process group that the caller knows to be the job's, having just seen its leader exit. */
  group?: number;
}

/** Resolves once the leader, its group, its descendants and every process marked with the job are gone. */
export async function stopProcesses({ job, leader, group }: StopTarget): Promise<void> {
  const began = performance.now();
  // Remembered, because a child that loses its parent can no longer be traced to the job.
  const signalled = new Set<string>();

  for (let pause = 2; ; pause = Math.min(pause * 2, 50)) {
    const listed = listProcesses(`CLAUDOR_JOB=${job}`);
    const all = listed.length > 0 ? listed : asOneProcess(group);
    const leaderIsOurs = leader !== null && isRunning(leader);
    const groupIsOurs = leaderIsOurs || all.some((each) => each.marked && each.group === leader?.pid);
    if (groupIsOurs) group = leader?.pid;

    const left = withDescendants(
      all.filter((each) => each.pid !== process.pid),
      (each) =>
        each.marked ||
        signalled.has(each.key) ||
        each.group === group ||
        (leaderIsOurs && each.pid === leader.pid),
    );
    const waited = performance.now() - began;
    if (left.length === 0 || waited > GIVE_UP_MS) return;

    for (const { pid, key } of left) {
      if (waited > TERM_GRACE_MS) send(pid, "SIGKILL");
      else if (!signalled.has(key)) send(pid, "SIGTERM");
      signalled.add(key);
    }
    await Bun.sleep(pause);
  }
}

/** With no list to go by, a group that is known to be ours can still be signalled whole. */
function asOneProcess(group: number | undefined): ListedProcess[] {
  return group && exists(-group) ? [{ pid: -group, parent: 0, group, key: "group", marked: false }] : [];
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has just gone, or it changed user and is beyond our reach.
  }
}
