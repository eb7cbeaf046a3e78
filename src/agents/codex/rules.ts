// Codex's rules for commands are Starlark, which is only searched as text here.
import { globSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../../store/files.ts";
import { codexHome } from "./definition.ts";

export const userRulesFolder = (): string => join(codexHome(), "rules");

export function ruleFiles(folder: string): string[] {
  return globSync("*.rules", { cwd: folder }).map((name) => join(folder, name));
}

export function readWithoutComments(file: string): string {
  return (readIfPresent(file) ?? "").replace(/^\s*#.*/gm, "");
}

/** What comes before the first rule, and then each rule. */
export const splitAtRules = (text: string): string[] => text.split(/\bprefix_rule\b/);

/** Nobody is there to ask, so a rule to ask forbids too. */
export const isForbidding = (rule: string): boolean =>
  /\bdecision\s*=\s*["'](forbidden|prompt)["']/.test(rule);
