// What is stored with the inspection of a range of commits.
import { ProofOrder } from "../../jobs/proof.ts";
import * as s from "../../schema.ts";
import { Given } from "../../verify/approvals/record.ts";

/** Commits, and the pull request that they are, if one was named. */
export const Range = s.object({
  /** Where the two sides parted. */
  from: s.string,
  to: s.string,
  url: s.nullable(s.string),
});
export type Range = s.Infer<typeof Range>;

export const RangeParams = s.object({
  /** The flag that named the commits, for asking again. */
  asked: s.partial({ range: s.string, pr: s.string }),
  /** The trees of the range. The job's own snapshot lacks what a reviewer may not see. */
  trees: s.object({ base: s.string, tree: s.string }),
  /** The piece of work, in the record of approvals. */
  asker: s.string,
  given: s.optional(Given),
  allowUnverified: s.boolean,
  proof: s.nullable(ProofOrder),
  /** For the proof alone. */
  setup: s.nullable(s.string),
});
export type RangeParams = s.Infer<typeof RangeParams>;
