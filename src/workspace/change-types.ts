// What a job's record holds of git. Hooks read records, so this imports nothing that runs git.
import * as s from "../schema.ts";

export const Snapshot = s.object({
  tree: s.string,
  head: s.nullable(s.string),
  branch: s.nullable(s.string),
  /** A copy of it gets `head` alone, and no way to the repository's history. */
  sealed: s.optional(s.boolean),
  /** Someone else's files, of which a copy must run nothing. */
  inert: s.optional(s.boolean),
});
export type Snapshot = s.Infer<typeof Snapshot>;

export interface FileChange {
  path: string;
  status: "added" | "modified" | "deleted" | "renamed";
  /** The earlier path of a renamed file. */
  from?: string;
}

// A change can have thousands of files, where a plain loop is many times as quick as a call for each.

export const FileChanges = s.matching("a list of changed files", (files): files is FileChange[] => {
  if (!Array.isArray(files)) return false;
  for (const file of files) {
    if (typeof file?.path !== "string") return false;
    const { status, from } = file;
    if (status !== "modified" && status !== "added" && status !== "deleted" && status !== "renamed")
      return false;
    if (from !== undefined && typeof from !== "string") return false;
  }
  return true;
});

/** Lines added and removed; null for a binary file. */
export type LineCount = [number, number] | null;

export const LineCounts = s.matching("a list of line counts", (counts): counts is LineCount[] => {
  if (!Array.isArray(counts)) return false;
  for (const count of counts)
    if (count !== null && (typeof count[0] !== "number" || typeof count[1] !== "number")) return false;
  return true;
});

/** The tree that a change is measured from, and when the checkout was like that. */
export const Base = s.object({
  tree: s.string,
  at: s.string,
});
export type Base = s.Infer<typeof Base>;
