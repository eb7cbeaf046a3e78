// An agent is kept from a project's settings, since they can grant. What they forbid is read here and passed on.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { readIfPresent } from "../../store/files.ts";
import { spellingsOf } from "../../workspace/move-path.ts";
import { parentsOf } from "../../workspace/paths.ts";
import type { Emit } from "../adapter.ts";
import { AGENTS } from "../registry.ts";
import type { Turn, Whereabouts } from "../types.ts";

export interface ProjectFile {
  path: string;
  /** From the top of the checkout. */
  name: string;
  /** The folder that its relative paths start from. */
  base: string;
}

/** From the top down to the job's folder. The checkout's, since a copy lacks ignored ones and its agent edits the rest. */
export function projectFiles(where: Whereabouts, names: string[]): ProjectFile[] {
  const top = where.protect ?? where.root;
  return levelsOf(where)
    .flatMap((level) =>
      names.map((name) => ({
        path: join(top, level, name),
        name: join(level, name),
        base: join(top, level),
      })),
    )
    .filter(({ path }) => existsSync(path));
}

function levelsOf({ root, cwd }: Whereabouts): string[] {
  const folder = relative(root, cwd);
  return folder ? ["", ...parentsOf(folder), folder] : [""];
}

/** The paths under which an agent's own files may remember this project, from the widest to the job's folder. */
export function projectPaths(where: Whereabouts): string[] {
  const top = where.protect ?? where.root;
  const folders = [...mainCheckout(top), ...levelsOf(where).map((level) => join(top, level))];
  return [...new Set(folders.flatMap((folder) => [folder, ...spellingsOf(folder)]))];
}

/** For a linked worktree, that file of the main checkout. Its paths count from the worktree's top. */
export function mainCheckoutFile({ protect, root }: Whereabouts, name: string): ProjectFile[] {
  const base = protect ?? root;
  return mainCheckout(base)
    .map((folder) => join(folder, name))
    .filter(existsSync)
    .map((path) => ({ path, name: path, base }));
}

function mainCheckout(base: string): string[] {
  const entry = join(base, ".git");
  if (!statSync(entry, { throwIfNoEntry: false })?.isFile()) return [];
  const ownDir = resolve(
    base,
    readIfPresent(entry)
      ?.replace(/^gitdir: /, "")
      .trimEnd() ?? "",
  );
  const common = readIfPresent(join(ownDir, "commondir"))?.trimEnd();
  if (!common) return [];
  const shared = resolve(ownDir, common);
  return [basename(shared) === ".git" ? dirname(shared) : shared];
}

/** Names settings that decide where a request goes or what may run, and that the turn goes without. */
export function nameLeftOut({ agent }: Turn, emit: Emit, file: string, settings: string[]): void {
  if (settings.length === 0) return;
  emit({ type: "warning", text: `${AGENTS[agent].label} ran without ${settings.join(", ")} from ${file}.` });
}

export const words = (text: string): string[] => text.split(/\s+/);

export function valueAt(settings: object, key: string): unknown {
  return key.split(".").reduce<unknown>((inner, name) => Object(inner)[name], settings);
}

/** The dotted keys that are not among the known ones. A table is opened if it has known keys. */
export function otherKeys(settings: object, known: string[], prefix = ""): string[] {
  return Object.entries(settings).flatMap(([name, value]) => {
    const key = prefix + name;
    // JSON has no comments, so people write them as keys.
    if (known.includes(key) || /^(\/\/|#|[_$]+comment)/.test(name)) return [];
    const opens = value && typeof value === "object" && known.some((each) => each.startsWith(`${key}.`));
    return opens ? otherKeys(value, known, `${key}.`) : key;
  });
}

/** Those of the dotted keys that hold something. */
export function keysSet(settings: object, keys: string[]): string[] {
  return keys.filter((key) => {
    const value = valueAt(settings, key);
    return value && (typeof value !== "object" || Object.keys(value).length > 0);
  });
}
