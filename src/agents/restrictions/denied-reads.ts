// A file that is denied to one agent is denied to all of them.
import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { isInside } from "../../workspace/paths.ts";
import type { Emit } from "../adapter.ts";
import { codexDenials } from "../codex/config.ts";
import { matchIgnored } from "../cursor/ignore-file.ts";
import { cursorRules } from "../cursor/restrictions.ts";
import { grokRules } from "../grok/user-settings.ts";
import { AGENTS } from "../registry.ts";
import type { AgentName, Turn, Whereabouts } from "../types.ts";
import { claudeRefusals, claudeSandboxRules } from "./claude-settings.ts";
import { entriesOf, findMatches, outermost } from "./find-matches.ts";
import { matchAny, type Rule, treesOf } from "./path-rules.ts";

const RULES: Partial<Record<AgentName, (where: Whereabouts) => Rule[]>> = {
  claude: (where) => [...claudeRefusals(where), ...claudeSandboxRules(where)],
  cursor: cursorRules,
  codex: codexDenials,
  grok: grokRules,
};

/** Absolute patterns, for the checkout and the copy, from the settings of the agents that count. */
function deniedTo(tools: string[], where: Whereabouts, counts = (_agent: string) => true): string[] {
  const patterns = Object.entries(RULES)
    .flatMap(([agent, rules]) => (counts(agent) ? rules(where) : []))
    .flatMap(({ tool, pattern }) => (tools.includes(tool) && pattern ? pattern : []))
    .flatMap((pattern) => (pattern.endsWith("/**") ? pattern : [pattern, `${pattern}/**`]));
  return [...new Set(patterns)];
}

export function deniedReads(where: Whereabouts): string[] {
  return deniedTo(["Read"], where);
}

export function ownReads(where: Whereabouts, own: AgentName): string[] {
  return deniedTo(["Read"], where, (agent) => agent === own);
}

/** The denied patterns, less those whose files the turn's commands need. */
export function unsparedReads(turn: Turn, counts?: (agent: string) => boolean): string[] {
  return deniedTo(["Read"], turn, counts).filter((pattern) => !turn.spared?.includes(pattern));
}

/** What the other agents' settings add to those of the turn's own. */
export function borrowedReads(turn: Turn): string[] {
  return unsparedReads(turn, (agent) => agent !== turn.agent);
}

/** Whether a path of the checkout is denied to one of `tools`, by the settings that hold in its folder or in `from`. */
export function matchDenied(root: string, tools: string[], from = "."): (path: string) => boolean {
  const byFolder = new Map<string, (path: string) => boolean>();
  const matcherAt = (where: Whereabouts): ((path: string) => boolean) => {
    const matchers = [matchAny(deniedTo(tools, where)), matchIgnored(where)];
    return (path) => matchers.some((matches) => matches(path));
  };
  const matcherFor = (folder: string): ((path: string) => boolean) => {
    const known = byFolder.get(folder);
    if (known) return known;
    const cwd = join(root, folder);
    const hasOwn =
      folder === "." ||
      [".claude", ".cursor", ".cursorignore", ".codex", ".grok"].some((name) => existsSync(join(cwd, name)));
    const matches = hasOwn ? matcherAt({ root, cwd, protect: root }) : matcherFor(dirname(folder));
    byFolder.set(folder, matches);
    return matches;
  };
  return (path) =>
    [...new Set([matcherFor(dirname(path)), matcherFor(from)])].some((matches) => matches(`${root}/${path}`));
}

/** For a turn whose commands no rule binds, names the denied files, but for those that it is said to be without, and `hidden`. */
export function nameReadable(turn: Turn, emit: Emit, hidden: string[] = []): void {
  const trees = treesOf(turn);
  const paths = outermost(findMatches(unsparedReads(turn), trees).paths).flatMap((path) => {
    const tree = trees.find((each) => isInside(each, path));
    return tree && !(existsSync(path) && hidden.includes(realpathSync(path))) ? relative(tree, path) : [];
  });
  const isKeptOut = (path: string): boolean =>
    !!turn.keptOut?.some((file) => isInside(path, file)) && !holdsFile(join(turn.root, path));
  const names = [...new Set(paths)].filter((path) => !isKeptOut(path)).map((path) => showPath(path || "."));
  if (names.length === 0) return;
  emit({
    type: "warning",
    text: `${AGENTS[turn.agent].label}'s commands could read what your settings deny: ${listSome(names.sort())}.`,
  });
}

/** For a turn whose sandbox cannot hide its `gitHeads`. */
export function nameOpenGit({ agent }: Turn, emit: Emit): void {
  emit({
    type: "warning",
    text: `${AGENTS[agent].label}'s commands could ask git in your checkout for what your settings deny.`,
  });
}

export function holdsFile(path: string): boolean {
  if (!existsSync(path)) return false;
  if (!statSync(path).isDirectory()) return true;
  return entriesOf(path).some((entry) => !entry.isDirectory() || holdsFile(join(path, entry.name)));
}
