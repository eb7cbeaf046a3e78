// What a job's record holds of the way to the checkout.
import * as s from "../schema.ts";
import { Proof } from "./proof.ts";

/** The latest attempt to land a change. */
export const LandingReport = s.object({
  /** The branch that was checked out; null for a detached HEAD. */
  branch: s.nullable(s.string),
  /** The git command that was paused there. */
  during: s.nullable(s.string),
  /** Of the merged files, where those were not the job's own. */
  proof: s.nullable(Proof),
  /** The first files in which the checkout, with the change, differs from what was last proved. */
  unproved: s.strings,
  /** Why it did not land: the checkout's branch or paused command, `proof`, or that `unproved` moved during the last proof. */
  held: s.nullable(s.oneOf("checkout", "proof", "moved")),
  /** The proof that held it was of the commit, and not of the working files. */
  of_commit: s.optional(s.boolean),
});
export type LandingReport = s.Infer<typeof LandingReport>;

/** How an applied change stood in the checkout when its files had this stamp. */
export const Sighting = s.object({
  stamp: s.string,
  /** `changed` is for a part of it, or other text in its place. */
  state: s.oneOf("there", "absent", "changed", "unknown"),
  /** The first of those that do not show it. */
  files: s.strings,
});
export type Sighting = s.Infer<typeof Sighting>;

/** What `apply --only` has landed. */
export const LandedPart = s.object({
  /** The job's base with that part. */
  tree: s.string,
  /** The files that are left. */
  pending: s.strings,
});
export type LandedPart = s.Infer<typeof LandedPart>;

export function branchName(branch: string | null): string {
  return branch ?? "a detached HEAD";
}

/** The commit that `apply` made of a change. */
export const Committed = s.object({
  id: s.string,
  subject: s.string,
  /** Null for a detached HEAD. */
  branch: s.nullable(s.string),
  /** Its tree with the submodules' files in it, which is the one that a proof names. */
  files: s.string,
  /** Only ever one of those very files. */
  proof: s.nullable(Proof),
  /** The files that `--only` left out of it. */
  pending: s.optional(s.strings),
  /** The files that a post-commit hook changed in it. */
  amended: s.optional(s.strings),
  pull_request: s.optional(s.string),
  /** How many commits of the user's the push published along with it. */
  pushed_with: s.optional(s.number),
});
export type Committed = s.Infer<typeof Committed>;
