import type { Authors } from "../../agents/vendor.ts";
import { decode, latin1 } from "../../git/bytes.ts";
import type { Contribution } from "../../jobs/change/contributions.ts";
import { noteContributions, writersOf } from "../../jobs/change/contributions.ts";
import type { Job } from "../../jobs/job.ts";
import { threadOf } from "../../jobs/records.ts";
import type { Base } from "../../workspace/change-types.ts";
import type { TreeEntryChange } from "../../workspace/changes.ts";
import { changedEntries } from "../../workspace/changes.ts";
import type { Source } from "../../workspace/snapshot.ts";
import { observedVendor } from "../review/independence.ts";
import type { CodeScope } from "../scope.ts";
import type { HostAuthor } from "./host.ts";
import { hostAuthors } from "./host.ts";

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
export async function findAuthorship(
  { repo, base, files }: CodeScope,
  work: HostAuthor,
): Promise<Authorship> {
  const contributions = await noteContributions(repo);
  const authorship: Authorship = new Map();
  for (const file of files) {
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
