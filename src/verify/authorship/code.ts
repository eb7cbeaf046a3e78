import type { Authors } from "../../agents/vendor.ts";
import { decode } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import { noteContributions, noteOffers, writersOf } from "../../jobs/change/contributions.ts";
import type { Job } from "../../jobs/job.ts";
import { threadOf } from "../../jobs/records.ts";
import type { Base } from "../../workspace/change-types.ts";
import { changedLines } from "../../workspace/changed-lines.ts";
import { changedEntries } from "../../workspace/changes.ts";
import type { Source } from "../../workspace/snapshot.ts";
import { observedVendor } from "../review/independence.ts";
import type { CodeScope } from "../scope.ts";
import type { HostAuthor } from "./host.ts";
import { hostAuthors } from "./host.ts";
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

/** The vendors whose jobs had a hand in what changed in these files since the tree `from`. */
export async function jobAuthors(
  { repo, snapshot }: Source,
  from: string,
  paths: string[],
): Promise<Authors> {
  const history = await historyOf(repo, { tree: from, at: new Date().toISOString() }, snapshot.tree);
  if (history.applied.length + history.offered.length === 0) return [];
  const named = new Set(paths);
  const files = (await changedEntries(repo, from, snapshot.tree)).filter(({ path }) =>
    named.has(decode(path)),
  );
  return [...new Set(files.flatMap((file) => vendorsOf(traceFile(file, history))))];
}

/** A file is the host's too unless jobs account for every step from the base to its present content. */
export async function findAuthorship(
  { repo, base, tree, files }: CodeScope,
  host: HostAuthor,
): Promise<Authorship> {
  const history = await historyOf(repo, base, tree);
  return new Map(
    files.map((file) => {
      const trace = traceFile(file, history);
      return [
        decode(file.path),
        [...new Set([...vendorsOf(trace), ...(trace.explained ? [] : hostAuthors(host))])],
      ];
    }),
  );
}

async function historyOf(repo: Repo, base: Base, tree: string): Promise<History> {
  const [applied, offered] = await Promise.all([noteContributions(repo), noteOffers(repo)]);
  const lines = applied.length + offered.length > 0 ? await changedLines(repo, base.tree, tree) : new Map();
  return { since: base.at, applied, offered, lines };
}

function vendorsOf({ jobs }: Trace): Authors {
  return jobs.flatMap(({ writers }) => writers.map(observedVendor));
}
