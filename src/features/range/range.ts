// `inspect --range` and `--pr`: commits that need not be checked out, with no loop and no log.

import { advice, option } from "../../advice.ts";
import type { Authors } from "../../agents/vendor.ts";
import { detectHost } from "../../config/host.ts";
import { loadSettings } from "../../config/settings.ts";
import { ClaudorError } from "../../errors.ts";
import { openRepo } from "../../git/repo.ts";
import type { Job } from "../../jobs/job.ts";
import { refuseWhereJobsCannotRun } from "../../jobs/run/start.ts";
import type { Options } from "../../operations/catalog.ts";
import { parseChoice } from "../../text/choice.ts";
import { plural } from "../../text/count.ts";
import { knownAuthors } from "../../verify/authorship/code.ts";
import { hostAuthors } from "../../verify/authorship/host.ts";
import { mostProofRuns, proofOrder } from "../../verify/proof/order.ts";
import { availableReviewer } from "../../verify/review/available-reviewer.ts";
import { choicesFromFlags, chooseReviewers } from "../../verify/review/choose-reviewers.ts";
import { inspectionPrompt, paragraphs } from "../../verify/review/prompts.ts";
import { startReview } from "../../verify/review/review-job.ts";
import { describeChange } from "../../workspace/changes.ts";
import { announceBudget, type BudgetListener, chooseLimits, refuseFlags } from "../delegate/options.ts";
import { treeOfCommit } from "../repo-facts.ts";
import { forkPoint, sidesOfRange } from "./commits.ts";
import { fetchPullRequest, viewPullRequest } from "./pull-request.ts";
import { askerOf, openFindings } from "./record.ts";

export type RangeOptions = Options<"inspect"> &
  BudgetListener & {
    focus?: string;
    /** The host that the user names as having written the commits. Whoever merely asks is no author. */
    author?: string;
  };

export async function inspectRange(options: RangeOptions): Promise<Job> {
  refuseWhereJobsCannotRun();
  const { cwd, focus, pr } = options;
  refuseFlags(
    {
      base: options.base,
      "max-inspection-rounds": options.maxInspectionRounds,
      range: pr !== undefined && options.range !== undefined,
    },
    pr === undefined ? "--range" : "--pr",
  );
  const named = namedAuthors(options);
  const [repo, settings] = await Promise.all([openRepo(cwd), loadSettings(cwd)]);
  const limits = chooseLimits(options, settings);
  const pull = pr === undefined ? null : await viewPullRequest(repo, pr);
  const sides = await (pull ? fetchPullRequest(repo, pull) : sidesOfRange(repo, options.range ?? ""));
  const range = { from: await forkPoint(repo, sides), to: sides.head, url: pull?.url ?? null };
  const [base, tree] = await Promise.all([treeOfCommit(repo, range.from), treeOfCommit(repo, range.to)]);
  if (base === tree) {
    throw new ClaudorError("no_change", `${sides.name} changes nothing, so there is nothing to inspect.`, {
      fix: advice`The base comes first, as in ${option("range", "main..feature")}.`,
    });
  }

  // Only the flag counts: a configured proof is for the user's own code.
  const proof = proofOrder(options.proof ?? null, settings);
  const source = { repo, snapshot: { tree, head: range.to, branch: null, inert: !proof } };
  const paths = (await describeChange(repo, base, tree)).files.map(({ path }) => path);
  const { jobs, others } = await knownAuthors(source, { tree: base, head: range.from }, paths);
  const found = [...others, ...jobs];
  const authors = [...new Set(named ? [...named, ...found.filter(Boolean)] : found)];
  const anyReviewer = authors.every((author) => author === null);
  const host = options.host === "codex" ? undefined : options.host;
  const choices = choicesFromFlags(options, [availableReviewer(authors, settings, detectHost(host))]);
  const workers = chooseReviewers(choices, () => authors, {
    ...options,
    role: "inspect",
    settings,
    allowUnverified: options.allowUnverifiedModel,
    anyReviewer,
  });
  const scope = { base: range.from, base_name: sides.baseName, files: paths.length };
  const asker = askerOf(repo, range, sides.name);
  const { findings, given } = await openFindings(repo, asker, { ...source.snapshot, base });
  const earlier = findings.length > 0 ? { findings, answers: options.feedback?.trim() || null } : undefined;
  if (!earlier) refuseFlags({ feedback: options.feedback }, "commits that have no open finding");
  return startReview({
    cwd: repo.cwd,
    host,
    source,
    settings,
    limits,
    announce: (parts) =>
      workers.length * parts > 1 || proof
        ? announceBudget(workers.length * parts * 2, limits, options, mostProofRuns(proof))
        : undefined,
    kind: "inspect-range",
    role: "inspect",
    title: `${sides.name}, ${plural(paths.length, "file")}${focus ? `: ${focus}` : ""}`,
    task: inspectionPrompt({ intent: pull && paragraphs(pull.title, pull.body), focus }),
    params: {
      asked: { range: options.range, pr },
      asker,
      given,
      allowUnverified: !!options.allowUnverifiedModel,
      trees: { base, tree },
      proof,
      setup: proof && settings.get("setup"),
      members: workers.map((worker) => ({ worker })),
      order: {
        authors,
        anyReviewer,
        earlier,
        scope,
        diff: { from: base, to: tree },
        commits: { from: range.from, to: range.to },
      },
    },
    result: { range },
  });
}

function namedAuthors({ author, hostModel }: RangeOptions): Authors | null {
  if (author === undefined || author === "shell") return null;
  const host = parseChoice(author, "--host", ["claude", "cursor", "codex"]);
  return hostAuthors({ host, host_model: hostModel ?? null });
}
