// Which jobs wrote a changed file, going by its content.

import { decode, fromLatin1, latin1 } from "../../git/bytes.ts";
import type { Contribution, Contributions } from "../../jobs/change/contributions.ts";
import type { TreeEntryChange } from "../../workspace/changes.ts";

/** Fewer lines than this may be alike by chance, in another file. */
const TELLING_LINES = 3;

export interface History extends Contributions {
  /** When the checkout was like the base. */
  since: string;
  /** What the present change adds and removes, from `changedLines`. */
  lines: Map<string, string[]>;
}

export interface Trace {
  jobs: Contribution[];
  /** Whether those jobs account for every step from the base to the present content. */
  explained: boolean;
}

export function traceFile(file: TreeEntryChange, history: History): Trace {
  const lines = new Set(history.lines.get(`${file.oldObject}..${file.object}`));
  const inPlace = appliedHere(file, lines, history);
  if (inPlace.explained) return inPlace;
  // Of two jobs that wrote the same, the one that was applied is the author.
  let trace = inPlace;
  for (const jobs of [[...history.applied, ...history.elsewhere], history.offered]) {
    const path = latin1(file.path);
    for (const job of trace.jobs) for (const line of job.lines[path] ?? []) lines.delete(line);
    const found = jobs.flatMap((job) => {
      const match = matchOf(job, file, lines);
      return match ? [{ job, match }] : [];
    });
    const same = found.filter(({ job, match }) => match === "same" && job.writers.length > 0);
    if (same.length > 0) return { jobs: [...trace.jobs, ...same.map(({ job }) => job)], explained: true };
    trace = { jobs: [...trace.jobs, ...found.map(({ job }) => job)], explained: false };
  }
  return trace;
}

/** The jobs that were applied to this path since the base, in any checkout, less those of whose lines none is left. */
function appliedHere(
  { path, oldObject, object }: TreeEntryChange,
  lines: Set<string>,
  history: History,
): Trace {
  const key = latin1(path);
  const jobs: Contribution[] = [];
  let reached = oldObject;
  let unbroken = true;
  const touches = ({ files }: Contribution): boolean => Object.hasOwn(files, key);
  const arrived = history.elsewhere.filter(
    (job) => touches(job) && (job.files[key]?.[1] === object || keepsAny(linesOf(job, key), lines)),
  );
  for (const job of [...history.applied.filter(touches), ...arrived].sort((a, b) =>
    a.at.localeCompare(b.at),
  )) {
    const [before, after] = job.files[key] as [string, string];
    const isInBase =
      after === oldObject || (job.at < history.since && before !== reached && after !== object);
    if (isInBase) continue;
    // A change that starts from the base again has replaced whatever came before it.
    unbroken = before === oldObject || (unbroken && before === reached);
    unbroken &&= !job.edited?.includes(decode(path));
    reached = after;
    const own = linesOf(job, key);
    const isReverted = own.length > 0 && after !== object && !keepsAny(own, lines);
    if (!isReverted) jobs.push(job);
  }
  return {
    jobs,
    explained: unbroken && reached === object && jobs.some(({ writers }) => writers.length > 0),
  };
}

/** Whoever rewrites a job's lines removes what it removed too, so removals speak only for a job that added nothing. */
function keepsAny(own: string[], lines: Set<string>): boolean {
  return telling(own).some((line) => lines.has(line));
}

function linesOf({ lines }: Contribution, name: string): string[] {
  return Object.hasOwn(lines, name) ? (lines[name] as string[]) : [];
}

function telling(own: string[]): string[] {
  const added = own.filter((line) => line.startsWith("+"));
  return added.length > 0 ? added : own;
}

/** How a file that was moved, rebased, or patched by hand, is like one of the job's. */
function matchOf(
  job: Contribution,
  { path, oldObject, object }: TreeEntryChange,
  lines: Set<string>,
): "same" | "alike" | undefined {
  let match: "alike" | undefined;
  for (const name of candidates(job, { path, object }, lines)) {
    const [before, after] = job.files[name] as [string, string];
    const isHere = name === latin1(path);
    const own = telling(linesOf(job, name));
    const kept = own.filter((line) => lines.has(line)).length;
    const isUntouched = !job.edited?.includes(decode(fromLatin1(name)));
    if (before === oldObject && after === object && (isHere || kept > 0))
      return isUntouched ? "same" : "alike";
    const isWhole = after === object || (own.length < TELLING_LINES && wholeOf(own) === wholeOf(lines));
    if (kept * 2 >= own.length && kept >= (isHere || isWhole ? 1 : TELLING_LINES)) match = "alike";
  }
  return match;
}

/** The same for two changes that differ only in spaces and line ends. */
function wholeOf(lines: Iterable<string>): string {
  return [...new Set(telling([...lines]))].sort().join();
}

/** A job's files by their object and their whole change, then by each telling line. Those with enough lines match any. */
type Index = Map<string, Map<string, string[]>>;
const ANY_OBJECT = "";
const indexes = new WeakMap<Contribution, Index>();

function indexOf(job: Contribution): Index {
  const index: Index = new Map();
  for (const [name, [, after]] of Object.entries(job.files)) {
    const own = telling(linesOf(job, name));
    for (const key of own.length < TELLING_LINES ? [after, wholeOf(own)] : [ANY_OBJECT]) {
      const byLine = index.getOrInsertComputed(key, () => new Map());
      for (const line of own) byLine.getOrInsert(line, []).push(name);
    }
  }
  return index;
}

/** The only files of the job that can match, so that a wide change is not compared with all of another. */
function candidates(
  job: Contribution,
  { path, object }: Pick<TreeEntryChange, "path" | "object">,
  lines: Set<string>,
): Set<string> {
  const index = indexes.getOrInsertComputed(job, indexOf);
  const names = new Set<string>();
  const keys = [object, ANY_OBJECT, ...(lines.size < 2 * TELLING_LINES ? [wholeOf(lines)] : [])];
  for (const byLine of keys.flatMap((key) => index.get(key) ?? []))
    for (const line of lines) for (const name of byLine.get(line) ?? []) names.add(name);
  return Object.hasOwn(job.files, latin1(path)) ? names.add(latin1(path)) : names;
}
