// A job's record says that its change landed. Only the files say whether a stash, a checkout or a switch took it out.
import { decode } from "../../git/bytes.ts";
import { isPinned } from "../../git/pins.ts";
import { ABSENT, changedEntries } from "../../workspace/changes.ts";
import { planLanding } from "../../workspace/landing/plan-landing.ts";
import { mergeTrees } from "../../workspace/merge.ts";
import type { Job } from "../job.ts";
import { threadOf } from "../records.ts";
import { repoOf } from "./job-workspace.ts";

/** The ids of the thread's latest landings that the checkout has lost. One that it has answers for those before it. */
export async function lostLandings(job: Job, cwd?: string): Promise<string[]> {
  const landings = threadOf(job).flatMap((each) =>
    each.runtime.landed ? [{ job: each, ...each.runtime.landed }] : [],
  );
  const lost: string[] = [];
  for (let last = landings.pop(); last && (await isLost(last, landings, cwd)); last = landings.pop())
    lost.push(last.job.id);
  return lost;
}

type Landed = { job: Job; before: string; after: string };

/** Whether a file has none of its change left. Editing the change, or dropping one of its new files, is work on top. */
async function isLost({ job, before, after }: Landed, earlier: Landed[], cwd?: string): Promise<boolean> {
  const repo = await repoOf(job, cwd);
  if (!(await isPinned(repo, job.id))) return false;
  const again = await planLanding(repo, before, after);
  const now = again.before.tree;
  if (again.after === now) return false;
  const undone = await mergeTrees(repo, after, now, before);
  if (undone.tree === now && undone.conflicts.length === 0) return true;

  const differing = async (tree: string): Promise<Set<string>> =>
    new Set((await changedEntries(repo, now, tree)).map(({ path }) => decode(path)));
  const [own, toRedo, toUndo, sinceEarlier] = await Promise.all([
    changedEntries(repo, before, after),
    differing(again.after),
    differing(undone.tree),
    // A follow-up that is taken out together with what it followed merges in neither direction.
    Promise.all(earlier.map((each) => differing(each.before))),
  ]);
  const isGone = (path: string): boolean =>
    (!toUndo.has(path) && !undone.conflicts.includes(path)) || sinceEarlier.some((paths) => !paths.has(path));
  return own
    .filter(({ oldMode }) => oldMode !== ABSENT)
    .some(({ path }) => toRedo.has(decode(path)) && isGone(decode(path)));
}
