import { usageError } from "../errors.ts";
import { findRoot } from "../git/find-root.ts";
import { git } from "../git/git.ts";
import { nearest } from "../text/nearest.ts";
import { SETTINGS } from "./definitions.ts";

/** The key as it is defined, from any spelling that git would accept. */
export function parseSettingKey(text: string): string {
  const keys = Object.keys(SETTINGS);
  const bare = text.replace(/^claudor\./, "");
  const key = keys.find((known) => known.toLowerCase() === bare.toLowerCase());
  if (key) return key;
  const guess = nearest(bare, keys);
  throw usageError(`There is no setting "${text}".`, guess ? `Did you mean ${guess}?` : { op: "config" });
}

/** A null value removes the setting. */
export async function saveSetting(
  key: string,
  value: string | null,
  { cwd, global }: { cwd: string; global: boolean },
): Promise<void> {
  if (value) SETTINGS[key]?.parse(value, key);
  if (value && !global && key === "cacheSize")
    throw usageError("cacheSize is one limit for all repositories together.", "Add --global.");
  if (!global && !findRoot(cwd).inGit)
    throw usageError("This folder is not in a git repository.", "Add --global.");
  const change =
    value === null ? ["--unset-all", `claudor.${key}`] : ["--replace-all", "--", `claudor.${key}`, value];
  // Exit 5 on removal: it was not set.
  await git({ cwd }, ["config", global ? "--global" : "--local", ...change], {
    accept: value === null ? [5] : [],
  });
}
