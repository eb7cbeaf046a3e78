import type { Authors, Vendor } from "../../agents/vendor.ts";
import { decode } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import { noteAllContributions, writersOf } from "../../jobs/change/contributions.ts";
import type { Job } from "../../jobs/job.ts";
import { threadOf } from "../../jobs/records.ts";
import type { Base } from "../../workspace/change-types.ts";
import { changedLines } from "../../workspace/changed-lines.ts";
import { changedEntries, type TreeEntryChange } from "../../workspace/changes.ts";
import type { Source } from "../../workspace/snapshot.ts";
import { observedVendor } from "../review/independence.ts";
import type { CodeScope } from "../scope.ts";
import type { HostAuthor } from "./host.ts";
import { hostAuthors } from "./host.ts";
import { type Commits, signedAuthors } from "./signatures.ts";
import { type History, type Trace, traceFile } from "./trace.ts";

/** The vendors behind each changed file. */
export type Authorship = Map<string, Authors>;

export function everyAuthor(authorship: Authorship): Authors {
  return [...new Set([...authorship.values()].flat())];
}

/** Every model that has answered in the job's conversation, which a resume may have changed, and any host that edited its copy. */
export function authorsOfJob(job: Job): Authors {
  const { opened } = job.runtime;
  const editors = opened?.paths.length ? opened.vendors : [];
  return [...new Set([...threadOf(job).flatMap(writersOf).map(observedVendor), ...editors])];
}

/** For a change that is all one job's. */
export function authorshipOf(job: Job): Authorship {
  const authors = authorsOfJob(job);
  return new Map(job.files.map(({ path }) => [path, authors]));
}

/**
 * Who is known to have written what changed in these files since the tree `from`, which was made on the commit `head`.
 * Among the `others`, null stands for work that neither a job nor a signature accounts for.
 */
export async function knownAuthors(
  { repo, snapshot }: Source,
  from: { tree: string; head: string | null },
  paths: string[],
): Promise<{ jobs: Authors; others: Authors }> {
  const named = new Set(paths);
  const files = (await changedEntries(repo, from.tree, snapshot.tree)).filter(({ path }) =>
    named.has(decode(path)),
  );
  const base = { tree: from.tree, at: new Date().toISOString() };
  const found = await traceFiles(
    { repo, base, tree: snapshot.tree, files },
    { from: from.head, to: snapshot.head },
  );
  return {
    jobs: [...new Set(found.flatMap(({ jobs }) => jobs))],
    others: [...new Set(found.flatMap(({ others }) => others))],
  };
}

/** A file is the host's too unless jobs account for every step from the base to its present content. */
export async function findAuthorship(scope: CodeScope, host: HostAuthor): Promise<Authorship> {
  const found = await traceFiles(scope, commitsOf(scope));
  return new Map(
    found.map(({ path, jobs, others }) => [
      path,
      [...new Set([...jobs, ...(others.length > 0 ? hostAuthors(host) : []), ...others.filter(Boolean)])],
    ]),
  );
}

/** Whether commits name this vendor for work that no job accounts for. They may have been made after an approval. */
export async function isSignedBy(scope: CodeScope, vendor: Vendor): Promise<boolean> {
  const commits = commitsOf(scope);
  // The jobs' history takes longer to read, and is seldom needed.
  if (!everyAuthor(await signedAuthors(scope.repo, commits, scope.files)).includes(vendor)) return false;
  return (await traceFiles(scope, commits)).some(({ others }) => others.includes(vendor));
}

/** An agent also signs what it merely commits, so a signature does not count where jobs wrote every line. */
async function traceFiles(
  { repo, base, tree, files }: { repo: Repo; base: Base; tree: string; files: TreeEntryChange[] },
  commits: Commits,
): Promise<{ path: string; jobs: Authors; others: Authors }[]> {
  const [history, signed] = await Promise.all([
    historyOf(repo, base, tree),
    signedAuthors(repo, commits, files),
  ]);
  return files.map((file) => {
    const [path, trace] = [decode(file.path), traceFile(file, history)];
    const signers = signed.get(path) ?? [];
    return {
      path,
      jobs: vendorsOf(trace),
      others: trace.explained ? [] : signers.length > 0 ? signers : [null],
    };
  });
}

function commitsOf({ base, head }: CodeScope): Commits {
  return { from: base.commit, to: head, inCheckout: true };
}

async function historyOf(repo: Repo, base: Base, tree: string): Promise<History> {
  const jobs = await noteAllContributions(repo);
  const lines = Object.values(jobs).flat().length > 0 ? await changedLines(repo, base.tree, tree) : new Map();
  return { ...jobs, since: base.at, lines };
}

function vendorsOf({ jobs }: Trace): Authors {
  return jobs.flatMap(({ writers }) => writers.map(observedVendor));
}
