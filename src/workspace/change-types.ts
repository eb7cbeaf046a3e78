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

export const FileChange = s.object({
  path: s.string,
  status: s.oneOf("added", "modified", "deleted", "renamed"),
  /** The earlier path of a renamed file. */
  from: s.optional(s.string),
});
export type FileChange = s.Infer<typeof FileChange>;

/** Lines added and removed; null for a binary file. */
export const LineCount = s.nullable(s.pair(s.number, s.number));
export type LineCount = s.Infer<typeof LineCount>;

/** The tree that a change is measured from, and when the checkout was like that. */
export const Base = s.object({
  tree: s.string,
  at: s.string,
});
export type Base = s.Infer<typeof Base>;
