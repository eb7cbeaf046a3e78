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

export const FileChanges = s.longList<FileChange>(
  "changed files",
  (file) =>
    typeof file?.path === "string" &&
    (file.status === "modified" ||
      file.status === "added" ||
      file.status === "deleted" ||
      file.status === "renamed") &&
    (file.from === undefined || typeof file.from === "string"),
);

/** Lines added and removed; null for a binary file. */
export type LineCount = [number, number] | null;

export const LineCounts = s.longList<LineCount>(
  "line counts",
  (count) => count === null || (typeof count[0] === "number" && typeof count[1] === "number"),
);

/** The tree that a change is measured from, and when the checkout was like that. */
export const Base = s.object({
  tree: s.string,
  at: s.string,
});
export type Base = s.Infer<typeof Base>;
