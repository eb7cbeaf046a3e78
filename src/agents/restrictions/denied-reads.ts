// A file that is denied to one agent is denied to all of them.
import { relative } from "node:path";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { isInside } from "../../workspace/paths.ts";
import type { Emit } from "../adapter.ts";
import { codexDenials } from "../codex/config.ts";
import { cursorRules } from "../cursor/restrictions.ts";
import { grokRules } from "../grok/user-settings.ts";
import { AGENTS } from "../registry.ts";
import type { AgentName, Turn, Whereabouts } from "../types.ts";
import { claudeRefusals } from "./claude-settings.ts";
import { findMatches, outermost } from "./find-matches.ts";
import { type Rule, treesOf } from "./path-rules.ts";

const RULES: Partial<Record<AgentName, (where: Whereabouts) => Rule[]>> = {
  claude: claudeRefusals,
  cursor: cursorRules,
  codex: codexDenials,
  grok: grokRules,
};

/** Absolute patterns, for the checkout and the copy, from the settings of every agent but `except`. */
export function deniedReads(where: Whereabouts, except?: AgentName): string[] {
  const patterns = Object.entries(RULES)
    .flatMap(([agent, rules]) => (agent === except ? [] : rules(where)))
    .flatMap(({ tool, pattern }) => (tool === "Read" && pattern ? pattern : []))
    .flatMap((pattern) => (pattern.endsWith("/**") ? pattern : [pattern, `${pattern}/**`]));
  return [...new Set(patterns)];
}

/** For a turn whose commands no rule binds, names the denied files that are in its copy or in the checkout. */
export function nameReadable(patterns: string[], turn: Turn, emit: Emit): void {
  const trees = treesOf(turn);
  const paths = outermost(findMatches(patterns, trees).paths);
  const names = new Set(
    paths.flatMap((path) => {
      const tree = trees.find((each) => isInside(each, path));
      return tree ? showPath(relative(tree, path) || ".") : [];
    }),
  );
  if (names.size === 0) return;
  emit({
    type: "warning",
    text: `${AGENTS[turn.agent].label}'s commands could read what another agent's settings deny: ${listSome([...names].sort())}.`,
  });
}
