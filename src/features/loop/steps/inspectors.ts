// Who inspects which files. No vendor approves code that it wrote.
import type { AgentName } from "../../../agents/types.ts";
import type { ResolvedAgent } from "../../../jobs/choose-agent.ts";
import type { Authors } from "../../../verify/review/independence.ts";
import type { PanelMember } from "../../../verify/review/review-job.ts";
import type { Authorship } from "../authorship.ts";
import type { AgentChoice, Loop } from "../loop.ts";
import { castFromFlags, chooseReviewers, type ReviewerFlags } from "../reviewers.ts";
import { inspectorsOf, refuseUnknownHostModel } from "../roles.ts";
import { ownPartNote } from "./prompts.ts";
import type { Step } from "./step.ts";

/** An inspector, with the vendors whose work it judges. */
interface Assignment extends AgentChoice {
  authors: Authors;
}

export function chooseInspectors(step: Step, authorship: Authorship, flags: ReviewerFlags): PanelMember[] {
  const { loop, settings, allowUnverified } = step;
  const everyone: Authors = [...new Set([...authorship.values()].flat())];
  const named = flags.agent !== undefined || flags.with !== undefined || loop.inspectors.length > 0;
  const assignments = named ? assignNamed(loop, everyone, flags) : assignSides(loop, everyone, flags);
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

/** Inspectors whom the user named each judge the whole change. */
function assignNamed(loop: Loop, authors: Authors, flags: ReviewerFlags): Assignment[] {
  const cast = castFromFlags(flags, inspectorsOf(loop));
  if (authors.includes("cursor") && loop.builds.length === 0) refuseUnknownHostModel(loop, cast);
  return cast.map((casting) => ({ ...casting, authors }));
}

/** Each side takes the other's part. */
function assignSides(loop: Loop, everyone: Authors, flags: ReviewerFlags): Assignment[] {
  const [usual] = inspectorsOf(loop) as [AgentChoice];
  const cursorIsFree = usual.agent === "cursor" && !everyone.includes("cursor");
  const sides = Map.groupBy(
    everyone,
    (author): AgentName =>
      author === "anthropic" || (author === "openai" && cursorIsFree) ? "cursor" : "claude",
  );
  return [...sides].map(([agent, authors]) => {
    // With two sides, the flags are about the builder's opposite, as they would be with one.
    const takesFlags = sides.size === 1 || agent === usual.agent;
    return { agent, ...(takesFlags && castFromFlags(flags, [{ agent }])[0]), authors };
  });
}
