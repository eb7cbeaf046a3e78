// The commands that an agent's settings forbid, in a form that any other agent can be held to.
import {
  isForbidding,
  readWithoutComments,
  ruleFiles,
  splitAtRules,
  userRulesFolder,
} from "../codex/rules.ts";
import { cursorRules } from "../cursor/restrictions.ts";
import { grokRules } from "../grok/user-settings.ts";
import type { AgentName, Whereabouts } from "../types.ts";
import { claudeRefusals } from "./claude-settings.ts";
import type { Rule } from "./path-rules.ts";
import { projectFiles } from "./project-files.ts";

const ofBash = (rules: Rule[]): string[] =>
  rules.flatMap(({ tool, pattern = "*" }) => (tool === "Bash" ? pattern.replace(/:\*$/, " *") : []));

function ofCursor(where: Whereabouts): string[] {
  return cursorRules(where).flatMap(({ tool, pattern = "*" }) => {
    if (tool !== "Shell") return [];
    return pattern === "*" ? pattern : pattern.includes(":") ? pattern.replace(":", " ") : `${pattern} *`;
  });
}

/** Its rules are Starlark, of which only literal patterns are read. A list within one holds alternatives. */
function ofCodex(where: Whereabouts): string[] {
  const folders = [userRulesFolder(), ...projectFiles(where, [".codex/rules"]).map(({ path }) => path)];
  const wordsIn = (text: string): string[] =>
    Array.from(text.matchAll(/(["'])(.*?)\1/g), (found) => found[2] ?? "");
  return folders
    .flatMap(ruleFiles)
    .map(readWithoutComments)
    .flatMap(splitAtRules)
    .filter(isForbidding)
    .flatMap((rule) => rule.match(/\bpattern\s*=\s*\[((?:[^[\]]|\[[^\]]*\])+)\]/)?.[1] ?? [])
    .flatMap((pattern) =>
      (pattern.match(/\[[^\]]*\]|(["']).*?\1/g) ?? [])
        .map(wordsIn)
        .reduce((starts, words) => starts.flatMap((start) => words.map((word) => `${start}${word} `)), [""]),
    )
    .flatMap((start) => (start ? `${start}*` : []));
}

const COMMANDS: Partial<Record<AgentName, (where: Whereabouts) => string[]>> = {
  claude: (where) => ofBash(claudeRefusals(where)),
  cursor: (where) => [...ofCursor(where), ...ofBash(claudeRefusals(where))],
  codex: ofCodex,
  grok: (where) => ofBash([...grokRules(where), ...claudeRefusals(where)]),
};

/** As Claude Code writes them: `*` is any text, and a closing ` *` may also be none. */
export function deniedCommands(agents: AgentName[], where: Whereabouts): string[] {
  return [...new Set(agents.flatMap((agent) => COMMANDS[agent]?.(where) ?? []))];
}

/** Where a command begins: at the start, after an operator or keyword, or within what runs another. */
const START =
  /(?:^|[\n;&|(){`!]|(?<![\w-])(?:if|then|else|do|while|until)\s|\s-(?:\w*c|exec(?:dir)?)\s|(?<![\w-])(?:sudo|env|xargs|command|exec|eval|time|timeout|nice|nohup)\s(?:[^\n;&|]*?\s)??)\s*(?:\w+=\S*\s+)*(?:[\w.~/-]*\/)?/;
const END = /(?=\s*(?:$|[\n;&|)`]|\d?[<>]))/;

/** Errs toward yes. What a script does inside is not seen. */
export function runsAny(line: string, patterns: string[]): boolean {
  const plain = (text: string): string => text.replace(/\\\n|["'\\]/g, "").replace(/[ \t]+/g, " ");
  return patterns.some((pattern) => {
    const words = plain(pattern).replace(/ \*$/, "").split("*").map(RegExp.escape).join(".*");
    const end = pattern.endsWith(" *") ? `(?:(?=\\s)|${END.source})` : END.source;
    return new RegExp(`${START.source}${words}${end}`).test(plain(line));
  });
}
