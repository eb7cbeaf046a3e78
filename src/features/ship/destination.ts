// `apply --commit`, `--branch` and `--pr`: each change becomes one commit, which is what gets proved.

import { ClaudorError, EXIT } from "../../errors.ts";
import { decode } from "../../git/bytes.ts";
import { git } from "../../git/git.ts";
import { isPinned } from "../../git/pins.ts";
import type { Repo } from "../../git/repo.ts";
import { stampOfBranch } from "../../jobs/applied/in-checkout.ts";
import { landChange, unappliedChange } from "../../jobs/change/apply.ts";
import { buildsOn, changesBefore } from "../../jobs/change/prerequisites.ts";
import { isOnBranch, type Job, treesOf } from "../../jobs/job.ts";
import type { Committed } from "../../jobs/landing.ts";
import { getJob, updateJob } from "../../jobs/records.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { knownSecrets } from "../../verify/sending/known-secrets.ts";
import { changedEntries } from "../../workspace/changes.ts";
import { planLanding } from "../../workspace/landing/plan-landing.ts";
import { type Presence, presenceIn } from "../../workspace/landing/presence.ts";
import { mergeTrees } from "../../workspace/merge.ts";
import { type Destination, isInFiles, type Shipment } from "../landing/land-job.ts";
import { applyFlags, type ShipOptions } from "../landing/options.ts";
import { treeOfCommit } from "../repo-facts.ts";
import { refuseCarriedWork, refuseErasure, refuseUnreadInPlace } from "./carried-work.ts";
import { commitToBranch, commitToCheckout, writeCommit } from "./commit.ts";
import { commitTree, type Draft, filesOf, headOf } from "./commit-tree.ts";
import { type Course, chooseCourse } from "./course.ts";
import { runMessageHooks, runPreCommit } from "./hooks.ts";
import { commitMessage, pullRequestText } from "./message.ts";
import { countUnpushed, findPushTarget, openPullRequest } from "./pull-request.ts";

/** A commit as the pre-commit hook leaves it, with its files and the change that the working files get. */
interface Prepared {
  draft: Draft;
  files: string;
  parentFiles: string;
  to: string;
}

export async function commitDestination(jobs: Job[], options: ShipOptions): Promise<Destination> {
  const course = await chooseCourse(jobs, options);
  const { repo, branch, toCheckout, hooks } = course;
  const target = options.pr ? await findPushTarget(repo) : null;
  const known = new Map<string, Prepared>();
  const secrets = () => knownSecrets({ cwd: repo.cwd });

  async function prepare({ job, change }: Shipment): Promise<Prepared> {
    // The working files need only the rest of a change that landed in part, but the commit needs all of it.
    const isRest = job.runtime.landed?.part && !options.only?.length;
    const whole = isRest ? unappliedChange(job, [job.id, ...(change.again?.lost ?? [])]) : change;
    // A check commits nothing, so those that the command names before this one count as committed.
    const tried = options.check
      ? jobs.slice(
          0,
          jobs.findIndex(({ id }) => id === job.id),
        )
      : [];
    const first = await uncommittedBefore(job, whole.from, course);
    if (first.some((id) => !tried.some((each) => each.id === id)))
      throw buildsOn(job, first, applyFlags(options), "be committed");
    const plain = await commitTree(repo, { job: job.id, ...whole }, course.tip);
    const key = `${plain.parent} ${plain.tree}`;
    if (!known.has(key)) {
      if (!options.only?.length) refuseUnreadInPlace(job);
      await refuseCarriedWork(job, repo, plain);
      if (toCheckout && !isInFiles({ job, change })) await refuseErasure(job, repo, plain, change);
      const tree = options.check ? plain.tree : await runPreCommit({ repo, hooks, draft: plain, branch });
      const [files, parentFiles] = await Promise.all([filesOf(repo, tree), filesOf(repo, plain.parentTree)]);
      const to = toCheckout ? await withRewrites(job, repo, change.to, plain.tree, tree) : change.to;
      known.set(key, { draft: { ...plain, tree }, files, parentFiles, to });
    }
    return known.get(key) as Prepared;
  }

  return {
    citesEvidence: true,
    hasAlready: (job) => !!course.tip && isOnBranch(job) && job.result.commit?.branch === branch,
    // What is in the working files already can still be committed.
    changeOf: ({ applied, runtime: { landed } }) =>
      applied && landed ? { from: landed.before, to: landed.after } : null,
    alsoWritesFiles: toCheckout,

    async plan(shipment) {
      const { draft, files, parentFiles, to } = await prepare(shipment);
      const { job, change } = shipment;
      const { conflicts = [] } =
        toCheckout && !isInFiles(shipment)
          ? await planLanding(repo, change.from, to, { replaces: job.runtime.replaces })
          : {};
      return { before: { tree: parentFiles, head: draft.parent, branch }, after: files, conflicts };
    },

    async land(shipment, checks) {
      const { job, change } = shipment;
      const { draft, files, to } = await prepare(shipment);
      const evidence = { files, proof: checks.proof?.tree === files ? checks.proof : null };
      if (checks.isRequired && !evidence.proof) {
        throw new ClaudorError("checkout_busy", "HEAD keeps moving during the proof. Nothing was changed.", {
          fix: "Run the same command again.",
        });
      }
      const text = commitMessage(job, { ...evidence, tree: draft.tree }, await secrets(), options.message);
      const commit = await writeCommit(
        repo,
        draft,
        await runMessageHooks({ repo, hooks, draft, branch }, text),
      );
      if (toCheckout) {
        await commitToCheckout(repo, commit, {
          branch,
          async landFiles() {
            if (isInFiles(shipment)) return true;
            const request = { ...checks, change: { ...change, to }, exact: true };
            return (await landChange(job, repo, request)).conflicts.length === 0;
          },
        });
        if (getJob(job.id).conflicts.length > 0) return getJob(job.id);
      } else {
        await checks.admit({ tree: files, head: draft.parent, branch });
        await commitToBranch(repo, commit, branch as string, !course.tip);
        course.tip = commit.id;
      }
      const amended =
        toCheckout && hooks.names.includes("post-commit") && (await amendedBy(repo, commit.id, files));
      const committed: Committed = {
        id: commit.id,
        subject: commit.subject,
        branch,
        ...evidence,
        ...amended,
        pending: change.pending,
      };
      const isWhole =
        toCheckout && !change.pending && !(options.only?.length && (await lacksPart(repo, job, draft)));
      return updateJob(job.id, ({ result, runtime: { landed } }) => ({
        conflicts: [],
        result: {
          commit: committed,
          ...(result.landing?.held && { landing: undefined, stopped: undefined }),
        },
        runtime: {
          releasedAt: Date.now(),
          branched: toCheckout || change.pending ? undefined : treesOf(job).tree,
          branchGone: undefined,
          branchSeen: stampOfBranch(repo.cwd, branch),
          landed: landed && isWhole ? { ...landed, commit: committed.id } : landed,
        },
      }));
    },

    async finish() {
      if (!target || !branch) return;
      const shipped = jobs
        .map(({ id }) => getJob(id))
        .map((job): [Job, Committed] => [job, job.result.commit as Committed]);
      const existing = shipped.find(([, commit]) => commit.pull_request)?.[1].pull_request;
      const unpushed = Math.max(0, (await countUnpushed(repo, branch)) - shipped.length);
      const pull_request = await openPullRequest(repo, target, {
        branch,
        existing,
        ...pullRequestText(shipped, await secrets()),
      });
      for (const [{ id }, commit] of shipped)
        updateJob(id, { result: { commit: { ...commit, pull_request, pushed_with: unpushed } } });
    },
  };
}

/** An earlier `--only` may have put a part into the working files alone. */
async function lacksPart(repo: Repo, { id }: Job, { tree }: Draft): Promise<boolean> {
  const { landed } = getJob(id).runtime;
  return !!landed && (await mergeTrees(repo, landed.before, tree, landed.after)).tree !== tree;
}

/** What a post-commit hook has put in the commit's place. No proof has seen other `files` than the commit had. */
async function amendedBy(repo: Repo, id: string, files: string): Promise<Partial<Committed> | null> {
  const head = await headOf(repo);
  if (!head || !(await git(repo, ["rev-list", "-1", id, "--not", head])).trim()) return null;
  const now = await filesOf(repo, await treeOfCommit(repo, head));
  if (now === files) return { id: head };
  const amended = (await changedEntries(repo, files, now)).map(({ path }) => decode(path));
  return { id: head, files: now, proof: null, amended };
}

/** The jobs that it came after or follows up may be applied, and yet in no commit. `from` is what its change starts from. */
async function uncommittedBefore(job: Job, from: string, { repo, tip }: Course): Promise<string[]> {
  const earlier = changesBefore(job).filter(({ files }) => files.length > 0);
  if (earlier.length === 0) return [];
  const parent = tip ?? (await headOf(repo));
  let tree = await treeOfCommit(repo, parent);
  const isOut = (presence?: Presence): boolean => presence === "gone" || presence === "missing";
  const lacking: string[] = [];
  for (const first of earlier) {
    if (!(await isPinned(repo, first.id))) continue;
    const { base, tree: made } = treesOf(first);
    const change = (first.applied && first.runtime.landed) || { before: base, after: made };
    const [merged, beneath, committed] = await Promise.all([
      mergeTrees(repo, change.before, tree, change.after),
      presenceIn(repo, change, from),
      presenceIn(repo, change, tree),
    ]);
    const fits = merged.conflicts.length === 0;
    const absent = fits
      ? (await changedEntries(repo, tree, merged.tree)).map(({ path }) => decode(path))
      : [...committed.keys()].filter((path) => isOut(committed.get(path)));
    // The job does not build on what had been taken out again by then.
    if (absent.every((path) => isOut(beneath.get(path)))) continue;
    lacking.push(first.id);
    if (fits) tree = merged.tree;
  }
  return lacking;
}

/** What a hook rewrote reaches the working files too, or they would show it as undone. */
async function withRewrites(
  job: Job,
  repo: Repo,
  to: string,
  plain: string,
  rewritten: string,
): Promise<string> {
  const { tree, conflicts: files } = await mergeTrees(repo, plain, to, rewritten);
  if (files.length === 0) return tree;
  throw new ClaudorError(
    "conflict",
    `Your pre-commit hook rewrites lines of ${listSome(files.map(showPath))} that differ in the files of job ${job.id}. Nothing was changed.`,
    { fix: "Commit your own work there first, or use --branch.", exit: EXIT.no, extra: { files } },
  );
}
