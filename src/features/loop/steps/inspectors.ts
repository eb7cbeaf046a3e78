// Who inspects which files. No vendor approves code that it wrote.

import type { AgentChoice } from "../../../agents/types.ts";
import type { Authors } from "../../../agents/vendor.ts";
import type { ResolvedAgent } from "../../../jobs/job.ts";
import type { Authorship } from "../../../verify/authorship/code.ts";
import { everyAuthor } from "../../../verify/authorship/code.ts";
import { hostAuthors, refuseUnknownHostModel } from "../../../verify/authorship/host.ts";
import { otherSide } from "../../../verify/authorship/sides.ts";
import {
  choicesFromFlags,
  chooseReviewers,
  type ReviewerFlags,
  standingInspector,
} from "../../../verify/review/choose-reviewers.ts";
import type { PanelMember } from "../../../verify/review/kind.ts";
import type { Loop } from "../loop.ts";
import { builderVendors, inspectorsOf } from "../roles.ts";
import { ownPartNote } from "./prompts.ts";
import type { Step } from "./step.ts";

/** An inspector, with the vendors whose work it judges. */
interface Assignment extends AgentChoice {
  authors: Authors;
}

export function chooseInspectors(step: Step, authorship: Authorship, flags: ReviewerFlags): PanelMember[] {
  const { loop, settings, allowUnverified } = step;
  const everyone = everyAuthor(authorship);
  const named = flags.agent !== undefined || flags.with !== undefined || loop.inspectors.length > 0;
  const standing = named ? null : standingInspector(everyone, settings);
  const assignments =
    named || standing
      ? assignNamed(loop, standing ? [standing] : inspectorsOf(loop, settings), everyone, flags)
      : assignSides(step, everyone, flags);
  const workers = chooseReviewers(assignments, ({ authors }) => authors, {
    ...flags,
    role: "inspect",
    settings,
    allowUnverified,
  });
  return assignments.map(({ authors }, at) => {
    const files = [...authorship].filter(([, wrote]) => wrote.some((author) => authors.includes(author)));
    const note = authors.length < everyone.length ? ownPartNote(files.map(([path]) => path)) : undefined;
    return { worker: workers[at] as ResolvedAgent, order: { authors, note } };
  });
}

/** Inspectors whom a flag or the setting names each judge the whole change. */
function assignNamed(loop: Loop, usual: AgentChoice[], authors: Authors, flags: ReviewerFlags): Assignment[] {
  const choices = choicesFromFlags(flags, usual);
  if (authors.includes("cursor") && loop.builds.length === 0) refuseUnknownHostModel(loop, choices);
  return choices.map((choice) => ({ ...choice, authors }));
}

/** Each side takes the other's part. */
function assignSides({ loop, settings }: Step, everyone: Authors, flags: ReviewerFlags): Assignment[] {
  const usual = otherSide(builderVendors(loop, settings), hostAuthors(loop));
  const sides = Map.groupBy(everyone, (author) => otherSide([author], [...everyone, ...hostAuthors(loop)]));
  return [...sides].map(([agent, authors]) => {
    // With two sides, the flags are about the builder's opposite, as they would be with one.
    const takesFlags = sides.size === 1 || agent === usual;
    return { agent, ...(takesFlags && choicesFromFlags(flags, [{ agent }])[0]), authors };
  });
}
