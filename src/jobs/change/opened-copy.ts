// After `open`, what the user changes in a job's copy joins its change.

import { ClaudorError } from "../../errors.ts";
import { decode } from "../../git/bytes.ts";
import { pin } from "../../git/pins.ts";
import type { Repo } from "../../git/repo.ts";
import { isLocked, lock, lockFile } from "../../store/lock.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { changedEntries } from "../../workspace/changes.ts";
import { editTree } from "../../workspace/edit-tree.ts";
import { isActive, type Job, treesOf } from "../job.ts";
import type { LandedPart } from "../landing.ts";
import { getJob, makerOf, relativesOf, updateJob } from "../records.ts";
import { presentState, recordChange } from "./capture.ts";
import { readReadiness, repoOf } from "./job-workspace.ts";
import { noteSaved, savePatch } from "./saving/saved-work.ts";

const NOTE = "Edited by you in its copy, so no earlier proof or approval counts: ";

/** One process at a time looks at a thread's copy on the user's behalf. */
export function lockCopy(job: Job): Promise<Disposable> {
  return lock(lockFile(`copy-${job.thread}`));
}

/** Held while the user talks to the thread's agent in its own interface. */
export function conversationLock({ thread }: Job): string {
  return lockFile(`conversation-${thread}`);
}

/** Two agents must not write one session and one copy. */
export function refuseOpenConversation(job: Job): void {
  if (!isLocked(conversationLock(job))) return;
  throw new ClaudorError(
    "conversation_open",
    `The conversation of job ${job.id} is open in its agent's interface.`,
    {
      fix: "Go on there, or quit it first.",
    },
  );
}

function isOpen(job: Job): boolean {
  const { opened, resetToTree } = job.runtime;
  return !!opened && !isActive(job) && !job.resumed_by && !resetToTree && !!readReadiness(job);
}

/** Those that show the job's change as their own, such as the race that it won, and then the job. */
export function sharersOf(job: Job): Job[] {
  return [...relativesOf(job).filter(({ result }) => result.adopted === job.id), job];
}

/** The job as it is with the user's latest edits. */
export async function takeUserEdits(named: Job, cwd?: string): Promise<Job> {
  if (!isOpen(makerOf(named))) return named;
  using _only = await lockCopy(makerOf(named));
  const job = getJob(makerOf(named).id);
  const { opened } = job.runtime;
  if (!opened || !isOpen(job)) return getJob(named.id);
  const repo = await repoOf(job, cwd);
  const { base, tree } = treesOf(job);
  const seen = (await presentState(job, repo)).tree;
  const edits = await changedEntries(repo, opened.seen ?? tree, seen);
  if (edits.length === 0) return getJob(named.id);

  const unedited = job.runtime.unedited ?? tree;
  const [edited] = await Promise.all([editTree(repo, tree, edits), pin(repo, job.id, { seen, unedited })]);
  const paths = [...new Set([...opened.paths, ...edits.map(({ path }) => decode(path))])];
  // An edit may replace the agent's work. And a discard, an undo or a follow-up may leave the edit in no checkout.
  const saved = [
    ...(job.runtime.unedited ? [] : await savePatch(job, repo, "original", base, tree)),
    ...((await putsBack(repo, { base, unedited, tree }, edited))
      ? await savePatch(job, repo, "joined", unedited, tree, `joined-${tree.slice(0, 8)}`)
      : []),
    ...(await savePatch(job, repo, "joined", unedited, edited)),
  ];
  // The copy's own job goes last: until it has `seen`, the next command does all this again.
  for (const each of sharersOf(job)) {
    noteSaved(each.id, saved);
    await pin(repo, each.id, { part: each.runtime.landed && (each.runtime.landed.part?.tree ?? tree) });
    const change = await recordChange(each, repo, base, edited);
    // What is in the checkout already is from now on a part of the change.
    const { landed } = each.runtime;
    const part = landed && edited !== tree && (await partLanded(repo, landed.part?.tree ?? tree, edited));
    updateJob(each.id, ({ warnings }) => ({
      ...change,
      ...(edited !== tree && { ...withoutYeses(each), conflicts: [], applied: false, discarded: false }),
      warnings: [
        ...warnings.filter((text) => !text.startsWith(NOTE)),
        `${NOTE}${listSome(paths.map(showPath))}.`,
      ],
      runtime: {
        ...(each.id === job.id && { unedited }),
        opened: { ...opened, seen, paths },
        ...(part && { landed: { ...landed, part } }),
      },
    }));
  }
  return getJob(named.id);
}

/** An edit may be a stray file, so a no stands until the change is checked again. */
function withoutYeses({ proof, review }: Job): Pick<Job, "proof" | "review"> {
  return { proof: proof?.passed ? null : proof, review: review?.verdict === "APPROVED" ? null : review };
}

/** Whether a file that was edited by hand is as it was before that again, as after `git reset --hard` in the copy. */
async function putsBack(
  repo: Repo,
  { base, unedited, tree }: Record<"base" | "unedited" | "tree", string>,
  edited: string,
): Promise<boolean> {
  if (unedited === tree) return false;
  const differing = async (from: string, to: string): Promise<Set<string>> =>
    new Set((await changedEntries(repo, from, to)).map(({ path }) => decode(path)));
  const [byHand, latest, fromAgent, fromBase] = await Promise.all([
    differing(unedited, tree),
    differing(tree, edited),
    differing(unedited, edited),
    differing(base, edited),
  ]);
  return !byHand.intersection(latest).isSubsetOf(fromAgent.intersection(fromBase));
}

async function partLanded(repo: Repo, tree: string, whole: string): Promise<LandedPart> {
  return { tree, pending: (await changedEntries(repo, tree, whole)).map(({ path }) => decode(path)) };
}
