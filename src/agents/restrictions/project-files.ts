// An agent is kept from a project's settings, since they can grant. What they forbid is read here and passed on.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { readIfPresent } from "../../store/files.ts";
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
export function projectFiles({ protect, root, cwd }: Whereabouts, names: string[]): ProjectFile[] {
  const [top, folder] = [protect ?? root, relative(root, cwd)];
  return (folder ? ["", ...parentsOf(folder), folder] : [""])
    .flatMap((level) =>
      names.map((name) => ({
        path: join(top, level, name),
        name: join(level, name),
        base: join(top, level),
      })),
    )
    .filter(({ path }) => existsSync(path));
}

/** For a linked worktree, that file of the main checkout. Its paths count from the worktree's top. */
export function mainCheckoutFile({ protect, root }: Whereabouts, name: string): ProjectFile[] {
  const base = protect ?? root;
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
  const path = join(basename(shared) === ".git" ? dirname(shared) : shared, name);
  return existsSync(path) ? [{ path, name: path, base }] : [];
}

/** Names settings that decide where a request goes or what may run, and that the turn goes without. */
export function nameLeftOut({ agent }: Turn, emit: Emit, file: string, settings: string[]): void {
  if (settings.length === 0) return;
  emit({ type: "warning", text: `${AGENTS[agent].label} ran without ${settings.join(", ")} from ${file}.` });
}

/** Those of the dotted keys that hold something. */
export function keysSet(settings: object, keys: string[]): string[] {
  return keys.filter((key) => {
    const value = key.split(".").reduce<unknown>((inner, name) => Object(inner)[name], settings);
    return value && (typeof value !== "object" || Object.keys(value).length > 0);
  });
}
