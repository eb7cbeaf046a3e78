// `apply --commit`, `--branch` and `--pr`: each change becomes one commit, which is what gets proved.

import { ClaudorError, EXIT } from "../../errors.ts";
import type { Repo } from "../../git/repo.ts";
import { landChange, unappliedChange } from "../../jobs/change/apply.ts";
import { buildsOn } from "../../jobs/change/prerequisites.ts";
import { isOnBranch, type Job, treesOf } from "../../jobs/job.ts";
import type { Committed } from "../../jobs/landing.ts";
import { getJob, storedJob, updateJob } from "../../jobs/records.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { knownSecrets } from "../../verify/sending/known-secrets.ts";
import { planLanding } from "../../workspace/landing/plan-landing.ts";
import { mergeTrees } from "../../workspace/merge.ts";
import type { Destination, Shipment } from "../landing/land-job.ts";
import { applyFlags, type ShipOptions } from "../landing/options.ts";
import { commitToBranch, commitToCheckout, writeCommit } from "./commit.ts";
import { commitTree, type Draft, filesOf } from "./commit-tree.ts";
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
    const plain = await commitTree(repo, { job: job.id, ...whole }, course.tip);
    const key = `${plain.parent} ${plain.tree}`;
    if (!known.has(key)) {
      await requireFirstCommitted(job, course, plain, options);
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
        toCheckout && !job.applied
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
      const text = commitMessage(job, evidence, await secrets(), options.message);
      const commit = await writeCommit(
        repo,
        draft,
        await runMessageHooks({ repo, hooks, draft, branch }, text),
      );
      if (toCheckout) {
        await commitToCheckout(repo, commit, {
          branch,
          async landFiles() {
            if (job.applied) return true;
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
      const committed: Committed = {
        id: commit.id,
        subject: commit.subject,
        branch,
        ...evidence,
        pending: change.pending,
      };
      return updateJob(job.id, ({ result }) => ({
        conflicts: [],
        result: {
          commit: committed,
          ...(result.landing?.held && { landing: undefined, stopped: undefined }),
        },
        runtime: {
          releasedAt: Date.now(),
          branched: toCheckout || change.pending ? undefined : treesOf(job).tree,
          branchGone: undefined,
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

/** The job that it came after may be applied, and yet in no commit. */
async function requireFirstCommitted(
  job: Job,
  { repo }: Course,
  { parentTree }: Draft,
  options: ShipOptions,
): Promise<void> {
  const first = job.runtime.after && storedJob(job.runtime.after);
  if (!first || options.check) return;
  const { base, tree } = treesOf(first);
  const merged = await mergeTrees(repo, base, parentTree, tree);
  if (merged.conflicts.length === 0 && merged.tree !== parentTree)
    throw buildsOn(job, [first.id], applyFlags(options));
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
