import { join } from "node:path";
import { inHome } from "../../store/files.ts";
import { spellingsOf } from "../../workspace/move-path.ts";
import { escapeGlob } from "../adapter.ts";
import type { Turn, Whereabouts } from "../types.ts";

/** A permission rule such as `Read(.env)`, in no one agent's dialect. */
export interface Rule {
  tool: string;
  /** Absolute, for a tool that takes paths. */
  pattern?: string;
}

export const takesPaths = (tool: string): boolean => /^(Read|Edit|Write|Grep|Glob|NotebookEdit)$/.test(tool);

export function parseRule(text: string): Rule {
  const [, tool = text.trim(), pattern] = text.trim().match(/^([^(]+)\((.*)\)$/s) ?? [];
  return { tool, pattern: pattern || undefined };
}

export function formatRule({ tool, pattern }: Rule): string {
  return pattern === undefined ? tool : `${tool}(${pattern})`;
}

/** A path or pattern made absolute, and then its twins in the copy, if it reaches into the checkout. */
export function inBothPlaces(path: string, base: string, { protect, root }: Whereabouts): string[] {
  const absolute = path.startsWith("~/")
    ? inHome(path.slice(2))
    : join(path.startsWith("/") ? "" : base, path);
  const inCheckout = protect
    ? spellingsOf(protect).flatMap((top) => below(partsOf(absolute), partsOf(top)))
    : [];
  return [...new Set([absolute, ...inCheckout.map((rest) => join(root, ...rest))])];
}

/** Whether any of the patterns matches a path. Case does not count, as it does not for Claude Code or Cursor. */
export function matchAny(patterns: string[]): (path: string) => boolean {
  const globs = patterns.map((pattern) => new Bun.Glob(pattern.toLowerCase()));
  return (path) => globs.some((glob) => glob.match(path.toLowerCase()));
}

/** The folder that the agent works in, and the checkout if that is a copy of it. */
export const treesOf = ({ root, protect }: Whereabouts): string[] => (protect ? [root, protect] : [root]);

export const partsOf = (path: string): string[] => path.split("/").filter(Boolean);

/** What is left of a pattern for each way in which its start matches a folder. */
export function below(pattern: string[], folder: string[]): string[][] {
  const [[first, ...rest], [name, ...deeper]] = [pattern, folder];
  if (name === undefined) return [pattern];
  if (first === undefined) return [];
  if (first === "**") return [...below(rest, folder), ...below(pattern, deeper)];
  return first === name || (/[\\*?[{]/.test(first) && new Bun.Glob(first).match(name))
    ? below(rest, deeper)
    : [];
}

/** The rule for the checkout and for the copy. A name without a folder counts at any depth, as in `.gitignore`. */
export function anchorRule(rule: Rule, base: string, turn: Whereabouts): Rule[] {
  const { tool, pattern } = rule;
  if (!takesPaths(tool) || pattern === undefined) return [rule];
  // An exception to another rule is a grant.
  if (pattern.startsWith("!")) return [];
  const path = (/^[^/]+\/?$/.test(pattern) ? `**/${pattern}` : pattern).replace(/\/$/, "/**");
  const folders = [base, turn.root].filter((folder) => escapeGlob(folder) !== folder);
  return inBothPlaces(path, base, turn).map((place) => {
    const folder = folders.find((each) => place.startsWith(`${each}/`));
    return { tool, pattern: folder ? escapeGlob(folder) + place.slice(folder.length) : place };
  });
}

/** What the agents before this one were forbidden to run. Not every agent takes `rm *` to cover a bare `rm`. */
export function inheritedRules({ forbidden = [] }: Pick<Turn, "forbidden">): Rule[] {
  return forbidden
    .flatMap((pattern) => [...new Set([pattern, pattern.replace(/ \*$/, "")])])
    .map((pattern) => ({ tool: "Bash", pattern }));
}
