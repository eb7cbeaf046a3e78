import * as z from "zod/mini";
import type { Emit } from "../adapter.ts";
import { claudeRules, claudeSettings } from "../restrictions/claude-settings.ts";
import { anchorRule, formatRule, parseRule, type Rule } from "../restrictions/path-rules.ts";
import { keysSet, nameLeftOut, projectFiles } from "../restrictions/project-files.ts";
import type { Turn } from "../types.ts";
import { readUserConfig } from "../user-config.ts";

const Rules = z.optional(z.array(z.string()));
const Config = z.looseObject({ permissions: z.optional(z.object({ allow: Rules, deny: Rules })) });

export function readCursorConfig(path: string): z.infer<typeof Config> {
  return readUserConfig(path, (text) => Config.parse(Bun.JSONC.parse(text || "{}")));
}

/** The user's deny rules, the project's, and those of Claude Code's settings, which Cursor obeys too. */
export function denyRules(users: string[], turn: Turn, emit: Emit): string[] {
  const anchored = (rules: string[], base: string) => [
    ...rules,
    ...rules.flatMap((rule) => anchorRule(parseRule(rule), base, turn)).map(formatRule),
  ];
  const projects = projectFiles(turn, [".cursor/cli.json"]).flatMap(({ path, name, base }) => {
    const config = readCursorConfig(path);
    if (turn.access.level === "default")
      nameLeftOut(turn, emit, name, keysSet(config, ["permissions.allow"]));
    return anchored(config.permissions?.deny ?? [], base);
  });
  if (turn.protect && turn.access.level !== "all") {
    const withheld = projectFiles(turn, [".cursor/hooks.json", ".cursor/sandbox.json"]);
    nameLeftOut(
      turn,
      emit,
      "the project",
      withheld.map(({ name }) => name),
    );
  }
  const borrowed = claudeRules(claudeSettings(turn), "deny", turn).flatMap(fromClaude);
  return [...new Set([...anchored(users, turn.protect ?? turn.root), ...projects, ...borrowed])];
}

function fromClaude({ tool, pattern }: Rule): string[] {
  if (tool === "Read") return [`Read(${pattern ?? "**"})`];
  if (tool === "Edit" || tool === "Write") return [`Write(${pattern ?? "**"})`];
  if (tool === "WebFetch") return [`WebFetch(${pattern?.replace(/^domain:/, "") ?? "*"})`];
  if (tool === "Bash") {
    const [program, ...words] = (pattern ?? "*").replace(/[: ]\*$/, "").split(" ");
    const start = `${program}:${words.join(" ")}`;
    if (words.length === 0) return [`Shell(${program})`];
    return [`Shell(${start})`, ...(/[: ]\*$/.test(pattern ?? "") ? [`Shell(${start} *)`] : [])];
  }
  const [prefix, server, name = "*"] = tool.split("__");
  return prefix === "mcp" ? [`Mcp(${server}:${name})`] : [];
}
