// What is stored with a job that obtains a review.

import { Authors } from "../../agents/vendor.ts";
import { Failure } from "../../errors.ts";
import { ResolvedAgent } from "../../jobs/job.ts";
import { Proof } from "../../jobs/proof.ts";
import { Finding, Scope, Verdict } from "../../jobs/review.ts";
import * as s from "../../schema.ts";
import { Given } from "../approvals/record.ts";
import { LeftOut } from "../sending/left-out.ts";

export const ReviewOrder = s.object({
  authors: Authors,
  /** No author is known, so no model is refused, and none counts as independent. */
  anyReviewer: s.optional(s.boolean),
  /** Said to this reviewer alone, after the prompt. */
  note: s.optional(s.string),
  /** A change to show the reviewer, between two trees. */
  diff: s.optional(s.object({ from: s.string, to: s.string, head: s.optional(s.string) })),
  /** How the verdict is to name that change. */
  scope: s.optional(s.omit(Scope.fields, "left_out")),
  /** A pairing's turn, for the record of approvals: its trees, with no `from` if it was shown only part of the change. */
  turn: s.optional(
    s.object({
      from: s.nullable(s.string),
      to: s.string,
      head: s.optional(s.nullable(s.string)),
      given: s.optional(Given),
      settles: s.boolean,
      pairing: s.optional(s.string),
    }),
  ),
  /** What the filter took out of that change. `startReview` sets it. */
  leftOut: s.optional(s.array(LeftOut)),
  /** How many parts that change is reviewed in. `startReview` sets it. */
  parts: s.optional(s.number),
  /** Why no reviewer is asked. `startReview` sets it. */
  blocked: s.optional(s.string),
  /** Nothing of the change is sent, though the reviewer is asked. `startReview` sets it. */
  unapprovable: s.optional(s.boolean),
  /** The tree whose instruction files hold, where that is not the one that the diff starts from. */
  trusted: s.optional(s.string),
  /** What the prompt has besides the change: a request that deserves an answer, or whole files too. */
  besides: s.optional(s.oneOf("request", "files")),
  /** What the proof came to on that change, if that is known. */
  proof: s.optional(s.nullable(Proof)),
  /** The findings that are still open on this work, and what its builder answered. The reviewer checks each. */
  earlier: s.optional(s.object({ findings: s.array(Finding), answers: s.nullable(s.string) })),
  /** What the user asked for, where the prompt has only a plan made from it. */
  goal: s.optional(s.string),
  /** The commits of the change, as `git log` takes them. Without it, those between HEAD and the base, if it is a commit's tree. */
  commits: s.optional(s.object({ from: s.string, to: s.string })),
  /** A document that reaches the reviewer in the prompt, and need not be among the files. */
  document: s.optional(s.object({ path: s.string, lines: s.number })),
});
export type ReviewOrder = s.Infer<typeof ReviewOrder>;

export const PanelMember = s.object({
  worker: ResolvedAgent,
  /** The id of this reviewer's job in the round before, whose session it goes on with. */
  previous: s.optional(s.string),
  /** The id of this reviewer's job that has already answered, so that it is not asked again. */
  answered: s.optional(s.string),
  /** Narrows the order for this reviewer. */
  order: s.optional(s.partial(ReviewOrder.fields)),
});
export type PanelMember = s.Infer<typeof PanelMember>;

export const ReviewParams = s.renamed(
  "seats",
  "members",
  s.object({ members: s.array(PanelMember), order: ReviewOrder }),
);
export type ReviewParams = s.Infer<typeof ReviewParams>;

export const PanelResult = s.object({
  panel: s.array(
    s.object({
      id: s.string,
      reviewer: s.string,
      observed_model: s.nullable(s.string),
      verdict: s.nullable(Verdict.fields.verdict),
      error: s.nullable(Failure),
    }),
  ),
});
export type PanelResult = s.Infer<typeof PanelResult>;
