import { join } from "node:path";
import * as z from "zod/mini";
import type { Emit } from "../adapter.ts";
import { claudeRefusals, claudeSettings, guardHooks } from "../restrictions/claude-settings.ts";
import { anchorRule, formatRule, inheritedRules, parseRule, type Rule } from "../restrictions/path-rules.ts";
import { keysSet, nameLeftOut, otherKeys, projectFiles } from "../restrictions/project-files.ts";
import type { Turn, Whereabouts } from "../types.ts";
import { readUserConfig } from "../user-config.ts";
import { cursorConfigDir } from "./definition.ts";
import { ignoreRules } from "./ignore-file.ts";

const Rules = z.optional(z.array(z.string()));
const Config = z.looseObject({ permissions: z.optional(z.object({ allow: Rules, deny: Rules })) });

export function readCursorConfig(path: string): z.infer<typeof Config> {
  return readUserConfig(path, (text) => Config.parse(Bun.JSONC.parse(text || "{}")));
}

/** The user's file, then the project's. */
function configs(where: Whereabouts) {
  const user = {
    path: join(cursorConfigDir(), "cli-config.json"),
    name: null,
    base: where.protect ?? where.root,
  };
  return [user, ...projectFiles(where, [".cursor/cli.json"])].map((file) => ({
    ...file,
    config: readCursorConfig(file.path),
  }));
}

/** Cursor's own deny rules and its ignore file, with absolute paths for the checkout and the copy. */
export function cursorRules(where: Whereabouts): Rule[] {
  const denied = configs(where).flatMap(({ config, base }) =>
    (config.permissions?.deny ?? []).flatMap((rule) => anchorRule(parseRule(rule), base, where)),
  );
  return [...denied, ...ignoreRules(where)];
}

/** The user's deny rules, the project's, and what Claude Code's settings refuse, since Cursor obeys those too. */
export function denyRules(turn: Turn, emit: Emit): string[] {
  const written = configs(turn).flatMap(({ config, name }) => {
    if (name && turn.access.level === "default")
      nameLeftOut(turn, emit, name, keysSet(config, ["permissions.allow"]));
    if (name)
      nameLeftOut(turn, emit, name, otherKeys(config, ["$schema", "version", "editor", "permissions"]));
    return config.permissions?.deny ?? [];
  });
  if (turn.protect && turn.access.level !== "all") {
    const withheld = projectFiles(turn, [".cursor/hooks.json", ".cursor/sandbox.json"]);
    nameLeftOut(
      turn,
      emit,
      "the project",
      withheld.map(({ name }) => name),
    );
    // Cursor runs Claude Code's hooks too, and the project's are out of its copy.
    for (const file of claudeSettings(turn).slice(1))
      nameLeftOut(turn, emit, file.name, guardHooks(file, turn));
  }
  return [
    ...written,
    ...cursorRules(turn).map(formatRule),
    ...[...claudeRefusals(turn), ...inheritedRules(turn)].flatMap(fromClaude),
  ];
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
