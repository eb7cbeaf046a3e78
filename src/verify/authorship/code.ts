import type { Authors } from "../../agents/vendor.ts";
import { decode, latin1 } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import type { Contribution } from "../../jobs/change/contributions.ts";
import { noteContributions, writersOf } from "../../jobs/change/contributions.ts";
import type { Job } from "../../jobs/job.ts";
import { threadOf } from "../../jobs/records.ts";
import type { Base } from "../../workspace/change-types.ts";
import type { TreeEntryChange } from "../../workspace/changes.ts";
import { changedEntries } from "../../workspace/changes.ts";
import type { Source } from "../../workspace/snapshot.ts";
import { observedVendor } from "../review/independence.ts";
import type { Paperwork } from "../scope.ts";
import { findBase, inRepo } from "../scope.ts";
import type { HostAuthor } from "./host.ts";
import { hostAuthors } from "./host.ts";

/** The vendors behind each changed file. */
export type Authorship = Map<string, Authors>;

/** Where work was done, and by whom besides jobs. */
export type WorkInCheckout = HostAuthor & Paperwork & { base: Base | null };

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

/** The tree that a checkout's change is measured from, `ref` or else the work's own base, and who wrote that change. */
export async function codeToInspect(
  { repo, snapshot }: Source,
  work: WorkInCheckout,
  ref?: string,
): Promise<{ base: string; authorship: Authorship }> {
  const base = (ref === undefined && work.base) || (await findBase(repo, snapshot, ref));
  return { base: base.tree, authorship: await findAuthorship(repo, work, base, snapshot.tree) };
}

/** The vendors whose jobs had a hand in what changed in these files since the tree `from`. */
export async function jobAuthors(
  { repo, snapshot }: Source,
  from: string,
  paths: string[],
): Promise<Authors> {
  const contributions = await noteContributions(repo);
  if (contributions.length === 0) return [];
  const base = { tree: from, at: new Date().toISOString() };
  const files = (await changedEntries(repo, from, snapshot.tree)).filter(({ path }) =>
    paths.includes(decode(path)),
  );
  return [...new Set(files.flatMap((file) => traceFile(file, base, contributions).authors))];
}

/** A file is the host's too unless jobs account for every step from the base to its present content. */
async function findAuthorship(
  repo: Repo,
  work: HostAuthor & Paperwork,
  base: Base,
  tree: string,
): Promise<Authorship> {
  const contributions = await noteContributions(repo);
  const authorship: Authorship = new Map();
  for (const file of await changedEntries(repo, base.tree, tree)) {
    if (file.path === inRepo(repo, work.log) || file.path === inRepo(repo, work.plan)) continue;
    const { authors, explained } = traceFile(file, base, contributions);
    authorship.set(decode(file.path), [...new Set([...authors, ...(explained ? [] : hostAuthors(work))])]);
  }
  return authorship;
}

function traceFile(
  { path, oldObject, object }: TreeEntryChange,
  base: Base,
  contributions: Contribution[],
): { authors: Authors; explained: boolean } {
  const key = latin1(path);
  const authors: Authors = [];
  let reached = oldObject;
  let unbroken = true;
  for (const { at, files, writers, edited } of contributions.filter(({ files }) =>
    Object.hasOwn(files, key),
  )) {
    const [before, after] = files[key] as [string, string];
    const isInBase = after === oldObject || (at < base.at && before !== reached && after !== object);
    if (isInBase) continue;
    authors.push(...writers.map(observedVendor));
    unbroken &&= before === reached && !edited?.includes(decode(path));
    reached = after;
  }
  return { authors, explained: unbroken && reached === object && authors.length > 0 };
}
