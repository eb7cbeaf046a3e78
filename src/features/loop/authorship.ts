import { decode } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { type Contribution, noteContributions, writersOf } from "../../jobs/change/contributions.ts";
import type { Job } from "../../jobs/job.ts";
import { type Authors, observedVendor } from "../../verify/review/independence.ts";
import { changedEntries } from "../../workspace/changes.ts";
import type { Source } from "../../workspace/snapshot.ts";
import { findBase, inRepo } from "./code.ts";
import type { Base, Loop } from "./loop.ts";
import { hostAuthors } from "./roles.ts";

/** The vendors behind each changed file. */
export type Authorship = Map<string, Authors>;

/** For a change that is all one job's. */
export function authorshipOf(job: Job): Authorship {
  const authors = [...new Set(writersOf(job).map(observedVendor))];
  return new Map(job.files.map(({ path }) => [path, authors]));
}

/** The tree that a checkout's change is measured from, `ref` or else the loop's base, and who wrote that change. */
export async function codeToInspect(
  { repo, snapshot }: Source,
  loop: Loop,
  ref?: string,
): Promise<{ base: string; authorship: Authorship }> {
  const base = (ref === undefined && loop.base) || (await findBase(repo, snapshot, ref));
  return { base: base.tree, authorship: await findAuthorship(repo, loop, base, snapshot.tree) };
}

/** A file is the host's too unless jobs account for every step from the base to its present content. */
async function findAuthorship(repo: Repo, loop: Loop, base: Base, tree: string): Promise<Authorship> {
  const contributions = await noteContributions(repo);
  const authorship: Authorship = new Map();
  for (const file of await changedEntries(repo, base.tree, tree)) {
    if (file.path === inRepo(repo, loop.log) || file.path === inRepo(repo, loop.plan)) continue;
    const { authors, explained } = traceFile(file, base, contributions);
    authorship.set(decode(file.path), [...new Set([...authors, ...(explained ? [] : hostAuthors(loop))])]);
  }
  return authorship;
}

function traceFile(
  { path, oldObject, object }: { path: string; oldObject: string; object: string },
  base: Base,
  contributions: Contribution[],
): { authors: Authors; explained: boolean } {
  const authors: Authors = [];
  let reached = oldObject;
  let unbroken = true;
  for (const { at, files, writers } of contributions.filter(({ files }) => Object.hasOwn(files, path))) {
    const [before, after] = files[path] as [string, string];
    const isInBase = after === oldObject || (at < base.at && before !== reached && after !== object);
    if (isInBase) continue;
    authors.push(...writers.map(observedVendor));
    unbroken &&= before === reached;
    reached = after;
  }
  return { authors, explained: unbroken && reached === object && authors.length > 0 };
}
