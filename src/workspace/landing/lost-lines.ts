// Whether a job has edited the user's uncommitted lines in a file, or taken them away.
import { basename } from "node:path";
import { nearest } from "../../text/nearest.ts";
import { type Hunk, hunksNear, isMostly, linesLeft, telling, wordsOf } from "../hunks.ts";
import { isEditOf, isLookalike, substantial, termsOf } from "./edited-text.ts";

export function withoutLinesOf(own: Hunk[], hunks: Hunk[]): Hunk[] {
  if (own.length === 0) return hunks;
  const [added, removed] = [
    new Set(own.flatMap(({ added }) => added)),
    new Set(own.flatMap(({ removed }) => removed)),
  ];
  return hunks
    .filter(
      (hunk) =>
        hunk.added.some((line) => !added.has(line)) || hunk.removed.some((line) => !removed.has(line)),
    )
    .map((hunk) => ({ ...hunk, added: hunk.added.filter((line) => !added.has(line)) }));
}

interface Outcome {
  path: string;
  task: string;
  /** The file's text without the user's work. */
  committed: string;
  /** The file's hunks from HEAD to the job's tree. */
  result: Hunk[];
  /** Those from the user's version to the job's. */
  edit: Hunk[];
  /** Every line that the job wrote, in any file. */
  written: Set<string>;
  discarded: boolean;
}

/** Whether most of the hunk's lines are still there, or were moved. */
function isKept({ added, removed }: Hunk, { result, written }: Outcome): boolean {
  const kept = new Set(telling(result.flatMap((other) => other.added)));
  const erased = telling(removed);
  // Lines that the user only indented are among those that a revert writes.
  return isMostly(telling(added), (line) => kept.has(line) || (written.has(line) && !erased.includes(line)));
}

/** Whether a hunk of the user's is gone, as opposed to kept, moved or replaced. */
export function isTakenAway(hunk: Hunk, outcome: Outcome): boolean {
  const { result, discarded } = outcome;
  const { added, removed } = hunk;
  const near = hunksNear(hunk, result);
  const now = near.flatMap((other) => other.added);
  const stillCommitted = linesLeft(hunk, near);
  const [typed, erased] = [telling(added), telling(removed)];
  if (typed.length === 0) {
    // Where lines repeat, git may place the same deletion elsewhere.
    const deleted = new Set(telling(result.flatMap((other) => other.removed)));
    return erased.length > 0 && !erased.some((line) => deleted.has(line));
  }
  if (isKept(hunk, outcome)) return false;
  if (now.length === 0) return true;

  const [mine, theirs, present] = [wordsOf(added), wordsOf(removed), wordsOf([...now, ...stillCommitted])];
  const [newWords, oldWords] = [telling([...mine.difference(theirs)]), telling([...theirs.difference(mine)])];
  if (newWords.length > 0 && isMostly(newWords, (word) => present.has(word))) return false;
  // Other text stands in its place. That is no revert, unless it was made from the committed text.
  if (discarded) return true;
  if (removed.length > 0) return oldWords.length > 0 && oldWords.every((word) => present.has(word));
  return now.length <= near.flatMap((other) => other.removed).length;
}

/** A line that the task quotes is one that the user meant to have changed. */
function typedIn({ added, removed }: Hunk, task: string): string[] {
  const erased = new Set(telling(removed));
  return substantial(added).filter((line) => !erased.has(line) && !(/\s/.test(line) && task.includes(line)));
}

/** Whether unrelated text stands in the place of a hunk, as when the agent writes a whole file anew. */
export function isWrittenOver(hunks: Hunk[], outcome: Outcome): boolean {
  const { path, task, committed, result } = outcome;
  const isLost = (hunk: Hunk): boolean => {
    const typed = typedIn(hunk, task);
    const now = hunksNear(hunk, result).flatMap(({ added }) => added);
    return typed.length > 0 && (!isEditOf(typed, now, committed) || isLookalike(typed, now, committed, task));
  };
  return hunks.some((hunk) => !isKept(hunk, outcome) && isLost(hunk)) && !asksToRewrite(task, path);
}

function asksToRewrite(task: string, path: string): boolean {
  const asked =
    /\b(?:rewrite|overwrite|replace|regenerate|translate) (?:the |my )?(?:file )?[`'"]?([^\s`'",:;]+)/gi;
  const named = [...task.matchAll(asked)].map(([, name = ""]) => name.replace(/\.$/, ""));
  return named.some((name) => name === "draft" || `/${path}`.endsWith(`/${name}`));
}

/** The job's hunks, each with only the user's lines that it removes and does not write elsewhere. */
function cutsIn(hunks: Hunk[], { task, edit, written }: Outcome): Hunk[] {
  const typed = new Set(hunks.flatMap((hunk) => typedIn(hunk, task)));
  const cuts = edit.map(({ at, removed, added }) => ({
    at,
    removed: telling(removed).filter((line) => typed.has(line) && !written.has(line)),
    added: telling(added),
  }));
  return cuts.filter(({ removed }) => removed.length > 0);
}

/** Whether any line of the user's goes or is edited, or one that they deleted is back. Nothing is excused. */
export function losesLines(hunks: Hunk[], { edit }: Outcome): boolean {
  const filled = (lines: string[]): string[] => lines.filter((line) => line.trim() !== "");
  const cut = new Set(filled(edit.flatMap(({ removed }) => removed)));
  const put = new Set(filled(edit.flatMap(({ added }) => added)));
  return hunks.some(
    ({ added, removed }) => added.some((line) => cut.has(line)) || removed.some((line) => put.has(line)),
  );
}

const IMPORTED = /^(?:from \S+ import|import(?: type)?|use) (?!["'])(.+?)(?: from .*)?$/;

/** Whether the hunk only imports names that the job's file does not use, as a linter would remove. */
export function isIdleImport(
  { added, removed }: Hunk,
  { path, committed, result, discarded }: Outcome,
): boolean {
  // A package's `__init__.py` imports in order to export.
  if (discarded || removed.length > 0 || basename(path).startsWith("__init__.")) return false;
  const text = [committed, ...result.flatMap((hunk) => hunk.added)].flatMap((lines) => lines.split("\n"));
  const used = wordsOf(text.filter((line) => !IMPORTED.test(line.trim())));
  return telling(added).every((line) => {
    const names = line.match(IMPORTED)?.[1]?.split(",") ?? [];
    const isIdle = (name: string): boolean => !used.has(name.match(/(\w+)\W*$/)?.[1] ?? "");
    return /\.(py|[cm]?[jt]sx?|rs|java|kt)$/.test(path) && names.length > 0 && names.every(isIdle);
  });
}

/** Leaves out idle imports, and each definition that the task names and that is still there: it is worked on as asked. */
export function withoutAskedWork(hunks: Hunk[], outcome: Outcome): Hunk[] {
  const { task, result } = outcome;
  const said = wordsOf([task]);
  const left = definedIn(telling(result.flatMap(({ added }) => added)));
  const asked = left.filter((name) => (name.length > 2 ? said.has(name) : task.includes(`${name}(`)));
  return hunks
    .filter((hunk) => !isIdleImport(hunk, outcome))
    .map((hunk) => {
      let depth = Infinity;
      const added = hunk.added.filter((line) => {
        const [indent, [name]] = [line.search(/\S/), definedIn([line.trim()])];
        // A definition within it, such as a class's method, has to be named itself.
        if (name) depth = asked.includes(name) ? indent : Infinity;
        else if (indent <= depth && /^\s*[^\s)\]}]/.test(line)) depth = Infinity;
        return depth === Infinity;
      });
      return { ...hunk, added };
    });
}

/** As many lines as tidying may take out. */
const MOST_TIDIED = 2;

/** Whether, whatever else stays, a definition of the user's goes unasked, or more than a line or two for nothing. */
export function losesPart(hunks: Hunk[], outcome: Outcome): boolean {
  const { path, task } = outcome;
  if (asksToRewrite(task, path)) return false;
  const cuts = cutsIn(hunks, outcome).filter(({ removed }) => !asksToCut(task, path, removed));
  // Lines that were joined, as by a formatter, leave all their words.
  const dropped = ({ removed, added }: Hunk): number => {
    const left = new Set(termsOf(added.join("\n")));
    const lost = removed.filter((line) => termsOf(line).some((term) => !left.has(term)));
    return Math.max(0, lost.length - added.length);
  };
  return (
    cuts.reduce((sum, cut) => sum + dropped(cut), 0) > MOST_TIDIED || lostNames(cuts, outcome).length > 0
  );
}

const DEFINITIONS = [
  /^(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|static|async|abstract|final|unsafe|local) )*(?:def|function\*?|fn|fun|func(?: \([^)]*\))?|class|struct|enum|trait|interface) (\w+)/,
  /^(?:export )?(?:const|let|var|type) (\w+)(?:[^=]*= (?:async )?(?:function\b|[^=]*=>)| struct| interface| = \{$)/,
  // As in C, Java and the shell.
  /^(?!(?:if|else|for|while|switch|catch|return|do|try|match)\b)(?:[\w<>[\],:*&]+ )*\*?(\w+)\([^()]*\)(?:: [^=(]+)? ?\{$/,
];

function definedIn(lines: string[]): string[] {
  return lines.flatMap((line) => DEFINITIONS.flatMap((form) => line.slice(0, 300).match(form)?.[1] ?? []));
}

/** The functions and types whose definitions are cut, and that the job writes nowhere, nor with their spelling mended. */
function lostNames(cuts: Hunk[], { task, committed, written }: Outcome): string[] {
  const plain = (name: string): string => name.replaceAll("_", "").toLowerCase();
  const names = cuts.flatMap(({ removed, added }) => {
    // What the task names is the job's own addition, however like the user's it is.
    const respelt = definedIn(added).filter((name) => !wordsOf([task]).has(name));
    return definedIn(removed).filter((name) => !nearest(plain(name), respelt.map(plain)));
  });
  if (names.length === 0) return [];
  const present = wordsOf([committed, ...written]);
  return names.filter((name) => !present.has(name));
}

const CUTS =
  /(?<!(?:not|n't|never) )\b(?:remove|delete|drop|rename|replace|inline|merge|simplify|shorten|trim|refactor|tidy|clean up|(?:fix|finish)(?= (?:my|the) draft))\b((?:(?![.,;!?](?:\s|$)| and (?:add|write)\b).)*)/gi;

/** Whether the task says to remove or rework something, and means these lines, their file or a draft. */
function asksToCut(task: string, path: string, lines: string[]): boolean {
  const stems = (text: string): string[] =>
    termsOf(text).flatMap((term) => (term.length > 3 ? [term.replace(/s$/, "")] : []));
  const [own, words] = [new Set(stems(lines.join("\n"))), wordsOf(lines)];
  const isCode = (word: string): boolean =>
    /^\w+$/.test(word) && lines.some((line) => line.includes(`${word}(`));
  return [...task.matchAll(CUTS)].some(
    ([, what = ""]) =>
      what.includes(basename(path)) ||
      /\b(draft|my|uncommitted|unused|dead|debug\w*|duplicate\w*)\b/i.test(what) ||
      stems(what).some((stem) => own.has(stem)) ||
      [...wordsOf([what]).intersection(words)].some(isCode),
  );
}
