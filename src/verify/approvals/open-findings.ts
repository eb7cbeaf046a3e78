// A finding follows the work that it is about, through edits, commits and branches, until a reviewer has rechecked it.

import { decode, splitNul } from "../../git/bytes.ts";
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { noteContributions } from "../../jobs/change/contributions.ts";
import type { Finding } from "../../jobs/review.ts";
import { findProject } from "../../store/projects.ts";
import type { Snapshot } from "../../workspace/change-types.ts";
import { changedLines } from "../../workspace/changed-lines.ts";
import { changedEntries, describeChange } from "../../workspace/changes.ts";
import { fingerprinter } from "../scope.ts";
import { standingOn } from "./coverage.ts";
import { findingKey, type Given, type Judgement, papersOf, readApprovals } from "./record.ts";

/** How many of a change's files stand for it, for a finding that names none of them. */
const STAND_INS = 20;
const EARLIER_TIPS = 200;
const LINES_KEPT = 24;

/** The change that is about to be reviewed. */
export interface Work extends Pick<Snapshot, "tree" | "head" | "branch"> {
  base: string;
  /** What the asker hands over itself. */
  known: Finding[];
  /** An asker that decides for itself which of its findings are due. */
  except?: string;
  /** For a reviewer that answers only for some of the files. */
  sees?(path: string): boolean;
}

interface Open {
  judgement: Judgement;
  finding: Finding;
  key: string;
  files: NonNullable<Judgement["subjects"]>;
}

/** What else is open on this work, from any command, and all that a verdict on these and the known ones settles. */
export async function findOpenFindings(repo: Repo, work: Work): Promise<{ others: Finding[]; given: Given }> {
  const record = readApprovals(repo);
  const verdicts = record.judgements.filter(({ review }) => review && review.verdict !== "BLOCKED");
  const all = verdicts.filter(({ review }) => review?.verdict === "REVISE").flatMap(findingsOf);
  const [others, given]: [Finding[], Given] = [[], { rechecked: [], followed: [] }];
  if (all.length === 0) return { others, given };

  const [standing] = standingOn(verdicts, await fingerprinter(repo, papersOf(repo, record))(work.tree));
  const rechecked = new Set(verdicts.flatMap((each) => each.rechecked ?? []));
  const followed = new Set(verdicts.flatMap((each) => each.followed ?? []));
  const open = all.filter(({ judgement, key }) => judgement === standing || !rechecked.has(key));
  const here = findProject(repo.cwd);
  const fateOf = await tracer(repo, work, open);
  for (const each of open) {
    const { judgement, finding, key, files } = each;
    const isKnown = work.known.some(
      ({ path, evidence }) => path === finding.path && evidence === finding.evidence,
    );
    const isSeen = [finding, ...files].some(({ path }) => work.sees?.(path) ?? true);
    const isAskers = judgement.asker === work.except && judgement.project === here;
    if (!isKnown && (!isSeen || isAskers)) continue;
    const fate = judgement === standing ? "as judged" : await fateOf(each, followed.has(key));
    if (!fate && !isKnown) continue;
    given[fate === "as judged" ? "rechecked" : "followed"].push(key);
    if (isKnown) continue;
    others.push(
      [...work.known, ...others].some(({ id }) => id === finding.id) ? { ...finding, id: key } : finding,
    );
  }
  return { others, given };
}

function findingsOf(judgement: Judgement): Open[] {
  const { review, subjects = [] } = judgement;
  return (review?.findings ?? []).map((finding) => {
    const own = subjects.filter(({ path }) => path === finding.path);
    return {
      judgement,
      finding,
      key: findingKey(judgement, finding),
      files: own.length > 0 ? own : subjects,
    };
  });
}

/** Tells whether the work has a finding's file as it was judged, or has edited it since. Otherwise it is other work. */
async function tracer(repo: Repo, work: Work, open: Open[]) {
  const paths = [...new Set(open.flatMap(({ files }) => files.map(({ path }) => path)))];
  const [now, atBase, entries] = await Promise.all([
    objectsIn(repo, work.tree, paths),
    objectsIn(repo, work.base, paths),
    paths.length > 0 ? changedEntries(repo, work.base, work.tree) : [],
  ]);
  const changed = new Set(entries.map(({ path }) => decode(path)));
  const isIn = (objects: Map<string, string>, { files }: Open): boolean =>
    files.some(({ path, object }) => (objects.get(path) ?? null) === object);

  /** A patch that was applied by hand, a cherry-pick or a squash leaves no trace but its lines. */
  let lines: Promise<Map<string, string[]>> | undefined;
  async function hasItsLines({ files }: Open): Promise<boolean> {
    lines ??= changedLines(repo, work.base, work.tree);
    const byChange = await lines;
    return files.some(({ path, lines: judged = [] }) => {
      const entry = entries.find((each) => decode(each.path) === path);
      const present = new Set(entry && byChange.get(`${entry.oldObject}..${entry.object}`));
      return judged.length > 0 && judged.filter((line) => present.has(line)).length * 3 >= judged.length;
    });
  }

  /** What another worktree had not committed is in no history that it shares with this one. */
  async function isInHistory(each: Open): Promise<boolean> {
    const { project, head } = each.judgement;
    const isElsewhere = head !== undefined && project !== findProject(repo.cwd);
    if (isElsewhere && !(head && isIn(await objectsIn(repo, head, paths), each))) return false;
    return ledTo(repo, work, each);
  }

  async function wasMoved({ judgement, files }: Open): Promise<boolean> {
    const gone = files.filter(({ path }) => !now.has(path));
    if (gone.length === 0) return false;
    if (entries.some((entry) => gone.some(({ object }) => object === entry.object))) return true;
    // Its tree may have been pruned.
    const since = await describeChange(repo, judgement.tree, work.tree).catch(() => null);
    return !!since?.files.some(
      ({ from, path }) => changed.has(path) && gone.some((file) => file.path === from),
    );
  }

  return async (each: Open, wasFollowed: boolean): Promise<"as judged" | "edited" | null> => {
    if (isIn(now, each)) return "as judged";
    if (wasFollowed) return null;
    const isTouched = each.files.some(({ path }) => changed.has(path)) || (await wasMoved(each));
    return isTouched && (isIn(atBase, each) || (await isInHistory(each)) || (await hasItsLines(each)))
      ? "edited"
      : null;
  };
}

/** Whether the work grew from what was judged. A branch's reflog knows it after a rename, an amend or a rebase. */
async function ledTo(repo: Repo, { head, branch }: Work, { judgement, files }: Open): Promise<boolean> {
  if (judgement.head === undefined) {
    const results = (await noteContributions(repo)).flatMap((job) => Object.values(job.files));
    return results.some(([, after]) => files.some(({ object }) => object === after));
  }
  if (judgement.head === null || judgement.head === head) return true;
  if (!head) return false;
  const ask = async (...args: string[]) => (await git(repo, args, { accept: [1, 128] })).trim();
  const tips = branch ? await ask("rev-list", "-g", `-${EARLIER_TIPS}`, `refs/heads/${branch}`, "--") : "";
  return (
    (await ask("merge-base", judgement.head, head, ...tips.split("\n").filter(Boolean))) === judgement.head
  );
}

/** Adds what the record needs to follow a REVISE's findings once the trees are pruned. The change starts at `base`. */
export async function trackFindings(repo: Repo, judgement: Judgement, base: string): Promise<Judgement> {
  const { review, tree } = judgement;
  if (review?.verdict !== "REVISE") return judgement;
  const entries = await changedEntries(repo, base, tree).catch(() => []);
  const changed = entries.map(({ path }) => decode(path));
  const isOwn = ({ path, missing }: Finding): boolean =>
    changed.length > 0 ? changed.includes(path) : missing !== "path";
  const paths = new Set([
    ...review.findings.filter(isOwn).map(({ path }) => path),
    ...(review.findings.every(isOwn) ? [] : changed.slice(0, STAND_INS)),
  ]);
  const objects = await objectsIn(repo, tree, [...paths]);
  const byChange = entries.length > 0 ? await changedLines(repo, base, tree) : new Map<string, string[]>();
  const subjects = [...paths].map((path) => {
    const entry = entries[changed.indexOf(path)];
    const lines = entry && byChange.get(`${entry.oldObject}..${entry.object}`)?.sort().slice(0, LINES_KEPT);
    return { path, object: objects.get(path) ?? null, lines };
  });
  return { ...judgement, subjects };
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
