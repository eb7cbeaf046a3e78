// A finding follows the content that it is about, through commits and branches, until a reviewer has rechecked it.

import { decode, splitNul } from "../../git/bytes.ts";
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import type { Finding } from "../../jobs/review.ts";
import { changedEntries } from "../../workspace/changes.ts";
import { type Judgement, readApprovals } from "./record.ts";

/** How many of a change's files stand for it, for a finding that names none of them. */
const STAND_INS = 20;

/** The findings `known` from these `jobs`, and every other open one whose files are in `tree` as they were judged. */
export async function withOpenFindings(
  repo: Repo,
  tree: string,
  known: Finding[],
  jobs: (string | undefined)[],
): Promise<Finding[]> {
  const all = [...known];
  for (const { judgement, finding, key } of await openIn(repo, tree, readApprovals(repo).judgements)) {
    if (jobs.includes(judgement.job)) continue;
    all.push(all.some(({ id }) => id === finding.id) ? { ...finding, id: key } : finding);
  }
  return all;
}

/** Adds what the record needs to follow findings once the trees are pruned. `base` is where the change starts. */
export async function trackFindings(repo: Repo, judgement: Judgement, base: string): Promise<Judgement> {
  const { review, error, tree, by, asker, at } = judgement;
  if (error || !review || review.verdict === "BLOCKED") return judgement;
  const earlier = readApprovals(repo).judgements.filter((each) => each.at < at);
  // Only an inspection is given another command's findings.
  const rechecked = (await openIn(repo, tree, earlier))
    .filter((open) => by === "inspection" || (by === "job" && open.judgement.asker === asker))
    .map(({ key }) => key);
  if (review.verdict === "APPROVED") return { ...judgement, rechecked };

  const changed = (await changedEntries(repo, base, tree).catch(() => [])).map(({ path }) => decode(path));
  const isOwn = ({ path, missing }: Finding): boolean =>
    changed.length > 0 ? changed.includes(path) : missing !== "path";
  const paths = new Set([
    ...review.findings.filter(isOwn).map(({ path }) => path),
    ...(review.findings.every(isOwn) ? [] : changed.slice(0, STAND_INS)),
  ]);
  const objects = await objectsIn(repo, tree, [...paths]);
  const subjects = [...paths].map((path) => ({ path, object: objects.get(path) ?? null }));
  return { ...judgement, rechecked, subjects };
}

async function openIn(
  repo: Repo,
  tree: string,
  judgements: Judgement[],
): Promise<{ judgement: Judgement; finding: Finding; key: string }[]> {
  const settled = new Set(judgements.flatMap(({ rechecked }) => rechecked ?? []));
  const open = judgements
    .flatMap((judgement) =>
      (judgement.review?.findings ?? []).map((finding) => {
        const { job, subjects = [] } = judgement;
        const own = subjects.filter(({ path }) => path === finding.path);
        return { judgement, finding, key: `${job}-${finding.id}`, files: own.length > 0 ? own : subjects };
      }),
    )
    .filter(({ key }) => !settled.has(key));
  const paths = new Set(open.flatMap(({ files }) => files.map(({ path }) => path)));
  const objects = await objectsIn(repo, tree, [...paths]);
  return open.filter(({ files }) => files.some(({ path, object }) => (objects.get(path) ?? null) === object));
}

async function objectsIn(repo: Repo, tree: string, paths: string[]): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map();
  const args = ["--literal-pathspecs", "ls-tree", "-z", tree, "--", ...paths];
  return new Map(
    splitNul(await git(repo, args, { accept: [128] })).map((row) => {
      const [, object = "", path = ""] = row.match(/^\d+ \w+ (\w+)\t(.*)$/s) ?? [];
      return [path, object];
    }),
  );
}
