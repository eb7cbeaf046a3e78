// What a host should have. Skills, subagent and hooks are the plugin's own files, embedded when compiling.

import { existsSync, realpathSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import cursorHooks from "../../hooks/cursor.json";
import claudeHooks from "../../hooks/hooks.json";
import { forwardedVariables } from "../agents/credentials.ts";
import { ownPath } from "../jobs/run/launch.ts";
import { readIfPresent } from "../store/files.ts";
import { stateHome } from "../store/paths.ts";
import { shellQuote } from "../text/shell-quote.ts";
import { embed } from "./embed.ts" with { type: "macro" };
import { valueAt } from "./json-text.ts";
import { type Place, placeOf } from "./places.ts";
import { readReceipt } from "./receipt.ts";
import type { Entry } from "./settings-edits.ts";

const SKILLS = embed("skills/*/**");
const SUBAGENTS = embed("subagents/*.md");
const READING_TOOLS = ["status", "wait", "result", "diff", "logs"];
const READING = [...READING_TOOLS, "check", "roles", "usage", "loop status", "pair status"];
/** With more arguments, these can spend or write. */
const READING_ALONE = ["doctor", "config", "setup --dry-run"];
/** With no terminal to ask on, as in Claude Code's shell, these only show what `--yes` would do. */
const PREVIEWS = ["init", "handoff"];
/** Wherever they are, since a plugin's folder changes with its version. */
const REFERENCES = "Read(//**/skills/claudor/references/*.md)";

/** A skill's folder or a subagent's file, which is installed whole or not at all. */
export interface Bundle {
  path: string;
  files: Record<string, string>;
}

export interface DesiredSettings {
  file: string;
  /** What a new file must hold. */
  seed?: object;
  /** Given the file's text without claudor's entries. */
  entries(text: string): Entry[];
}

/** The name on PATH that leads to this binary, since an upgrade moves the file behind it. */
export function stablePath(): string {
  const own = realpathSync(ownPath());
  const names = (process.env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, "claudor"));
  return names.find((path) => existsSync(path) && realpathSync(path) === own) ?? own;
}

/** Claude Code's plugin brings the skills, subagent, hooks and server, and Cursor imports them from it. */
export function hasPlugin({ host }: Place): boolean {
  const claude = placeOf("claude", null);
  const enabled = valueAt(readIfPresent(claude.hooks) ?? "", ["enabledPlugins"]) ?? {};
  return (
    Object.entries(enabled).some(([name, on]) => name.startsWith("claudor@") && on) ||
    existsSync(join(claude.folder, "skills/claudor/.claude-plugin")) ||
    (host === "cursor" && existsSync(join(placeOf(host, null).folder, "plugins/local/claudor")))
  );
}

export function desiredBundles(place: Place): Bundle[] {
  if (hasPlugin(place)) return [];
  // Cursor also reads Claude's folders, and loads a skill of the same name once.
  const files = Object.entries({ ...SKILLS, ...(place.host === "claude" && SUBAGENTS) }).map(
    ([path, text]) => [path.replace(/^subagents/, "agents"), text] as const,
  );
  return [...Map.groupBy(files, ([path]) => path.split("/", 2).join("/"))].map(([path, own]) => ({
    path: join(place.folder, path),
    files: Object.fromEntries(own.map(([path, text]) => [join(place.folder, path), text])),
  }));
}

export function desiredSettings(place: Place): DesiredSettings[] {
  const plugin = hasPlugin(place);
  const hooks = plugin ? [] : hookEntries(place);
  const server = { file: place.mcp, entries: () => (plugin ? [] : [serverEntry(place)]) };
  const own = (text: string): Entry[] => [
    ...statuslineEntries(place, text),
    ...permissionEntries(place, plugin),
  ];
  if (place.host === "claude")
    return [{ file: place.hooks, entries: (text) => [...hooks, ...own(text)] }, server];
  const seed = { version: 1, editor: { vimMode: false }, permissions: { allow: [], deny: [] } };
  return [
    {
      file: place.hooks,
      entries: () => (plugin ? [] : [{ how: "set", path: ["version"], value: 1 }, ...hooks]),
    },
    server,
    ...(place.settings ? [{ file: place.settings, seed, entries: own }] : []),
  ];
}

/** The command is the same text in both hosts, which is how Cursor knows to run it once. */
function hookEntries({ host }: Place): Entry[] {
  const binary = shellQuote(stablePath());
  const events: Record<string, unknown[]> = JSON.parse(
    JSON.stringify((host === "claude" ? claudeHooks : cursorHooks).hooks),
    (key, value) => (key === "command" ? value.replace(/^"[^"]*"/, () => binary) : value),
  );
  return Object.entries(events).flatMap(([event, items]) =>
    items.map((value): Entry => ({ how: "item", path: ["hooks", event], value })),
  );
}

function serverEntry(place: Place): Entry {
  const { host, mcp } = place;
  // A host may start its servers without the user's variables, and all ways in must share one store.
  const moved = process.env.CLAUDOR_HOME || process.env.XDG_STATE_HOME;
  // Cursor gives a server only six variables. It fills these in itself, so no value is written down.
  const written = readReceipt(place)?.settings[mcp]?.added[0]?.value as { env?: object } | undefined;
  // A name from an earlier setup stays, though this shell may lack it.
  const already = Object.entries(written?.env ?? {}).flatMap(([name, value]) =>
    value === `\${env:${name}}` ? name : [],
  );
  const names = host === "cursor" ? forwardedVariables(already) : [];
  const env = {
    ...Object.fromEntries(names.map((name) => [name, `\${env:${name}}`])),
    ...(moved && { CLAUDOR_HOME: stateHome() }),
  };
  const value = {
    command: stablePath(),
    args: ["mcp", "--host", host],
    ...(Object.keys(env).length > 0 && { env }),
  };
  return { how: "set", path: ["mcpServers", "claudor"], value };
}

function permissionEntries({ host }: Place, plugin: boolean): Entry[] {
  const server = plugin ? "plugin_claudor_claudor" : "claudor";
  const rules =
    host === "claude"
      ? [
          ...READING.map((name) => `Bash(claudor ${name} *)`),
          ...[...READING_ALONE, ...PREVIEWS].map((name) => `Bash(claudor ${name})`),
          ...READING_TOOLS.map((name) => `mcp__${server}__${name}`),
          REFERENCES,
        ]
      : [
          // Without the space, `status*` would also approve `statusline --after ANY-COMMAND`.
          ...READING.flatMap((name) => [`Shell(claudor:${name})`, `Shell(claudor:${name} *)`]),
          ...READING_ALONE.map((name) => `Shell(claudor:${name})`),
          ...READING_TOOLS.map((name) => `Mcp(claudor:${name})`),
        ];
  return rules.map((value) => ({ how: "item", path: ["permissions", "allow"], value }));
}

function statuslineEntries({ host, project }: Place, text: string): Entry[] {
  const path = ["statusLine", "command"];
  const here = valueAt(text, path);
  // A repository's statusline hides the user's, so it has to run that one.
  const users = project ? valueAt(readIfPresent(placeOf(host, null).hooks) ?? "", ["statusLine"]) : null;
  const theirs = here ?? (users as { command?: unknown } | null)?.command;
  if (typeof theirs === "string" && /claudor['"]? statusline/.test(theirs)) return [];
  const after = typeof theirs === "string" && theirs.trim() ? ` --after ${shellQuote(theirs)}` : "";
  const command = `${shellQuote(stablePath())} statusline${after}`;
  if (here !== undefined) return [{ how: "replace", path, value: command }];
  // Claude Code redraws an idle statusline only on a timer. The user's own command must run no more often than it did.
  const timing = after ? (users as object) : host === "claude" && { refreshInterval: 1 };
  const how = valueAt(text, ["statusLine"]) === undefined ? "set" : "replace";
  return [{ how, path: ["statusLine"], value: { type: "command", ...timing, command } }];
}
