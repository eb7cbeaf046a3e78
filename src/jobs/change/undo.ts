import { join, relative } from "node:path";
import { advice } from "../../advice.ts";
import { ClaudorError, EXIT } from "../../errors.ts";
import { decode, encode } from "../../git/bytes.ts";
import { pin } from "../../git/pins.ts";
import type { Repo } from "../../git/repo.ts";
import { ringBell } from "../../store/bell.ts";
import { jobFile, UNDONE_PATCH } from "../../store/paths.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import { ABSENT, changedEntries, describeChange, writePatch } from "../../workspace/changes.ts";
import { editTree, mixTrees, type TreeEntry } from "../../workspace/edit-tree.ts";
import { land } from "../../workspace/landing/land.ts";
import { shareOriginals } from "../../workspace/landing/originals.ts";
import type { Landing } from "../../workspace/landing/plan-landing.ts";
import { movedLines, presenceIn, type Trees } from "../../workspace/landing/presence.ts";
import { type StillStaged, unstage } from "../../workspace/landing/user-index.ts";
import { describeOnTop, landedOnTop, noteUndone } from "../applied/on-top.ts";
import { type Heir, keepSharedLines } from "../applied/shared-lines.ts";
import { landedSince } from "../applied/still-applied.ts";
import { requireEnded } from "../find.ts";
import { isGivenUp, type Job, type JobPatch, patched } from "../job.ts";
import { branchName } from "../landing.ts";
import { describeProof } from "../proof.ts";
import { getJob, updateJob } from "../records.ts";
import { applyByHand, conflict, ORIGINALS, repoHolding, unappliedChange } from "./apply.ts";
import { landedByOtherJobs } from "./reverted-work.ts";
import { noteFiltered } from "./saving/saved-work.ts";

/** Takes an applied change out of the checkout again, keeping what the user has done since and what other jobs brought too. */
export async function undoJob(job: Job, { cwd }: { cwd: string }): Promise<Job> {
  const repo = await repoHolding(requireEnded(job), cwd);
  let absent: TreeEntry[] = [];
  let rest: Job["runtime"]["landed"] = null;
  let trees = { before: "", after: "" };
  let heirs: Heir[] = [];
  let onTop: Job[] = [];
  const takeOut = (from?: string): Promise<Landing> =>
    land(repo, {
      owner: job.id,
      originals: jobFile(job.id, ORIGINALS),
      async choose() {
        const landed = landedTrees(getJob(job.id));
        const kept = await keepSharedLines(getJob(job.id), repo, landed);
        [trees, heirs] = [{ before: kept.before, after: landed.after }, kept.heirs];
        return { from: from ?? trees.after, to: trees.before };
      },
      async prepare(landing) {
        absent = await absentFiles(repo, trees, landing);
        await refuseIfMoved(job, repo, trees, landing, absent);
        // A change that other jobs brought whole only passes to them.
        if (heirs.length === 0 || trees.before !== trees.after)
          await refuseIfElsewhere(getJob(job.id), repo, trees, landing);
        if (absent.length > 0) rest = await keepForLaterUndo(getJob(job.id), repo, trees, absent);
        for (const heir of heirs) await pin(repo, heir.job, { [`without-${job.id}`]: heir.before });
        handOnOriginals(getJob(job.id));
        onTop = await landedOnTop(job, repo, trees);
        if (isGivenUp(getJob(job.id)))
          await writePatch(repo, landing.after, landing.before.tree, jobFile(job.id, UNDONE_PATCH));
      },
      commit(_, filtered) {
        noteFiltered(job.id, filtered);
        for (const { job: id, before } of heirs)
          updateJob(id, ({ runtime: { landed } }) => ({
            runtime: { landed: landed && { ...landed, before } },
          }));
        noteUndone(job, onTop);
        updateJob(
          job.id,
          rest
            ? { applied: false, runtime: { landed: rest, seen: undefined, standsAlone: true, read: true } }
            : {
                applied: false,
                result: heldAgain(getJob(job.id)),
                runtime: { landed: null, standsAlone: true, read: true, releasedAt: Date.now() },
              },
        );
      },
    });
  const whole = await takeOut();
  const part = whole.conflicts.length > 0 && (await withoutWhatIsGone(repo, trees, whole));
  const last = part ? await takeOut(part) : whole;
  if (last.conflicts.length > 0) throw await undoConflict(job, repo, trees, last);
  ringBell();
  const staged = await unstage(repo, trees);
  const lacking = absent.map(({ path }) => decode(path));
  const left = describeOnTop(job, onTop);
  if (staged.length > 0)
    throw stillStaged(job, staged, [...(lacking.length > 0 ? [lacksFiles(job, lacking)] : []), ...left]);
  const caveats = heirs
    .map(
      ({ job: id, files }) =>
        `What job ${id} brought too stays in ${listSome(files.map(decode).map(showPath), 20)}.`,
    )
    .concat(left);
  if (lacking.length === 0)
    return patched(getJob(job.id), { result: { caveats: caveats.length > 0 ? caveats : undefined } });
  throw new ClaudorError(
    "partly_undone",
    [lacksFiles(job, lacking), "The rest was taken out.", ...left].join(" "),
    {
      fix: advice`If you took that out yourself, nothing is left to do. If it is stashed, bring it back, then: ${{ op: "undo", job: job.id }}`,
      exit: EXIT.no,
      extra: { files: lacking },
    },
  );
}

/** A file that is only in another place needs no merge by hand. */
async function undoConflict(
  job: Job,
  repo: Repo,
  trees: Trees,
  { before, conflicts }: Landing,
): Promise<ClaudorError> {
  const { id, runtime } = job;
  const { files } = await describeChange(repo, trees.after, before.tree);
  const inTheWay = files.filter(
    ({ path, from }) => conflicts.includes(path) || (from && conflicts.includes(from)),
  );
  const moves = inTheWay.flatMap(({ path, from }) => (from ? [[path, from]] : []));
  const missing = inTheWay.filter(({ status }) => status === "deleted").map(({ path }) => path);
  const again = { op: "undo", job: id } as const;
  const byHand = advice`\`${{ op: "diff", job: id }}\` shows the change`;
  if (moves.length > 0) {
    const back = moves.map(
      (paths) => `mv -i ${paths.map((path) => shellQuote(join(repo.cwd, path))).join(" ")}`,
    );
    const fix = advice`Take it out by hand; ${byHand}. Or move back what you moved (${back.join(" && ")}), then: ${again}`;
    return conflict(`Undoing job ${id} conflicts with files that you have moved or edited:`, conflicts, fix);
  }
  if (missing.length > 0) {
    const fix = advice`Take it out by hand; ${byHand}. Or bring back ${listSome(missing.map(showPath))}, then: ${again}`;
    return conflict(
      `Undoing job ${id} conflicts with files that you have removed or edited:`,
      conflicts,
      fix,
    );
  }
  const others = await landedByOtherJobs(job, repo, encode(conflicts[0] ?? ""));
  const later = others.find(({ by }) => (by.runtime.releasedAt ?? 0) > (runtime.releasedAt ?? 0))?.by.id;
  if (later) {
    const fix = advice`If it is job ${later} that changed those lines, first: ${{ op: "undo", job: later }}. Or take it out by hand; ${byHand}.`;
    return conflict(`Undoing job ${id} conflicts with later edits in`, conflicts, fix);
  }
  return conflict(
    `Undoing job ${id} conflicts with your later edits in`,
    conflicts,
    advice`Take it out by hand; ${byHand}.`,
  );
}

/** A change that was applied although the merged files had failed its proof is no more ready for being undone. */
function heldAgain({ result: { landing } }: Job): JobPatch["result"] {
  if (!landing?.proof || landing.proof.passed) return {};
  return {
    landing: { ...landing, held: "proof" },
    stopped: `On the files as they were merged, its proof ${describeProof(landing.proof)}.`,
  };
}

function lacksFiles({ id }: Job, files: string[]): string {
  return `Your checkout does not have the change of job ${id} to ${listSome(files.map(showPath), 20)}.`;
}

function stillStaged(job: Job, staged: StillStaged[], more: string[]): ClaudorError {
  const files = staged.flatMap(({ root, files }) =>
    files.map((file) => relative(job.repo, join(root, file))),
  );
  // Hunk by hunk, since a line that the user staged may exist nowhere else.
  const commands = staged.map(
    ({ root, files }) =>
      `git -C ${shellQuote(root)} --literal-pathspecs reset -p -- ${files.map(shellQuote).join(" ")}`,
  );
  const message = `Job ${job.id} is out of your files, but may still be staged in ${listSome(files.map(showPath), 20)}, and so get into your next commit.`;
  return new ClaudorError("still_staged", [message, ...more].join(" "), {
    fix: `To pick its lines to unstage: ${commands.join(" && ")}`,
    exit: EXIT.no,
    extra: { files },
  });
}

/** An edit beside lines that are out already conflicts, although there is nothing to undo in that file. */
async function withoutWhatIsGone(repo: Repo, trees: Trees, landing: Landing): Promise<string | null> {
  const found = await presenceIn(repo, trees, landing.before.tree);
  const gone = landing.conflicts.filter((path) => found.get(path) === "gone");
  return gone.length > 0 ? mixTrees(repo, trees.after, trees.before, gone) : null;
}

/** The files of the change that hold none of it now. A stash may yet bring it back. */
async function absentFiles(repo: Repo, { before, after }: Trees, landing: Landing): Promise<TreeEntry[]> {
  const undone = new Set(landing.entries.map(({ path }) => path));
  const untouched = (await changedEntries(repo, before, after)).filter(({ path }) => !undone.has(path));
  if (untouched.length === 0) return [];
  // A file that the user has renamed is undone under its new name.
  const since = await changedEntries(repo, before, landing.before.tree);
  const renamed = new Set(since.filter(({ mode }) => mode === ABSENT).map(({ path }) => path));
  return untouched.filter(({ path }) => !renamed.has(path));
}

/** To a merge, a line that was moved is out already. It is still there, as `apply` would say. */
async function refuseIfMoved(
  { id }: Job,
  repo: Repo,
  trees: Trees,
  landing: Landing,
  absent: TreeEntry[],
): Promise<void> {
  const now = landing.before.tree;
  const found = absent.length > 0 ? await presenceIn(repo, trees, now) : null;
  const files = new Set([
    ...absent.map(({ path }) => decode(path)).filter((path) => found?.get(path) === "there"),
    ...(await movedLines(repo, trees, { before: now, after: landing.after })),
  ]);
  if (files.size === 0) return;
  const fix = advice`Take them out by hand, or move them back, then: ${{ op: "undo", job: id }}`;
  throw conflict(`Undoing job ${id} would leave lines of it that were moved in`, [...files], fix);
}

/** Those `files` count as a part that is still applied, and the rest is pending again. */
async function keepForLaterUndo(
  job: Job,
  repo: Repo,
  { before }: Trees,
  files: TreeEntry[],
): Promise<Job["runtime"]["landed"]> {
  const alone = patched(job, { discarded: false, runtime: { standsAlone: true } });
  const { from, to } = unappliedChange(alone, [job.id]);
  const staying = files.map(({ path }) => decode(path));
  const tree = await mixTrees(repo, from, job.runtime.landed?.part?.tree ?? to, staying);
  const pending = (await describeChange(repo, tree, to)).files.map(({ path }) => path);
  const after = await editTree(repo, before, files);
  await pin(repo, job.id, { before, after, part: tree });
  return { before, after, part: { tree, pending } };
}

function landedTrees({ id, runtime }: Job): { before: string; after: string } {
  if (runtime.landed) return runtime.landed;
  throw new ClaudorError("not_applied", `Job ${id} is not applied.`, { fix: { op: "status", job: id } });
}

/** The job stays applied, so that it can be undone once the checkout has its change again. */
async function refuseIfElsewhere(
  job: Job,
  repo: Repo,
  trees: Trees,
  { before, entries }: Landing,
): Promise<void> {
  const { branch } = job.result.landing ?? job.spec.snapshot ?? before;
  const moved = branch !== null && branch !== before.branch;
  const left = moved && entries.length > 0 ? await leftOnBranch(repo, trees, branch, entries) : [];
  if (entries.length > 0 && left.length === 0) return;
  const lacks =
    left.length > 0 ? `the change of job ${job.id} to ${listSome(left)}` : `the change of job ${job.id}`;
  const where = moved ? ` It was applied on ${branch}, and you are on ${branchName(before.branch)}.` : "";
  const message =
    trees.before === trees.after
      ? `Your checkout had the change of job ${job.id} before it was applied.`
      : `Your checkout does not have ${lacks}.${where}`;
  throw new ClaudorError("nothing_to_undo", `${message} Nothing was changed.`, {
    fix: moved
      ? advice`git switch ${shellQuote(branch)}, then: ${{ op: "undo", job: job.id }}`
      : trees.before === trees.after
        ? { op: "diff", job: job.id }
        : `If it is stashed or moved away, bring that back first. To put it in again: ${await applyByHand(job, repo, { from: trees.before, to: trees.after })}`,
    exit: EXIT.no,
  });
}

/** The files of the change that are not here to take out, because they were committed on `branch`. */
async function leftOnBranch(
  repo: Repo,
  { before, after }: Trees,
  branch: string,
  here: Landing["entries"],
): Promise<string[]> {
  const [own, there] = await Promise.all([
    changedEntries(repo, before, after),
    // A branch that is gone holds nothing.
    changedEntries(repo, before, `refs/heads/${branch}`).catch(() => []),
  ]);
  const [isHere, isThere] = [new Set(here.map(({ path }) => path)), new Set(there.map(({ path }) => path))];
  return own.filter(({ path }) => isThere.has(path) && !isHere.has(path)).map(({ path }) => decode(path));
}

/** Under a later change, a file is not yet as this job found it. It will be once that one is undone too. */
function handOnOriginals(job: Job): void {
  for (const other of landedSince(job))
    shareOriginals(jobFile(job.id, ORIGINALS), jobFile(other.id, ORIGINALS));
}
