import { announceBudget, proofOrder } from "../delegate/options.ts";
import { ClaudorError } from "../errors.ts";
import type { Worker } from "../jobs/choose-agent.ts";
import type { Job } from "../jobs/job.ts";
import type { Authors } from "../review/independence.ts";
import { inspectionPrompt } from "../review/prompts.ts";
import { type Seat, startReview } from "../review/review-job.ts";
import { plural } from "../text/count.ts";
import type { Authorship } from "./authorship.ts";
import { inspectionStop, inspectionsUsed } from "./caps.ts";
import { codeChanges } from "./code.ts";
import { type Casting, type InspectionRound, refTo } from "./loop.ts";
import { ownPartNote } from "./prompts.ts";
import { saveRound } from "./records.ts";
import { castFromFlags, chooseReviewers, type ReviewerFlags } from "./reviewers.ts";
import { checkHostModel, hostAuthors, inspectorsOf } from "./roles.ts";
import { refuseSecondStep, requestFor, type Step, stopError } from "./step.ts";
import type { InspectionParams } from "./works.ts";

export interface InspectionOptions extends ReviewerFlags {
  /** The tree that the change is measured from. */
  base: string;
  authorship: Authorship;
  plan: string | null;
  focus?: string;
}

/** Starts an inspection in a fresh session, with the agreed proof beside it unless that has passed on this code. */
export async function startInspection(step: Step, options: InspectionOptions): Promise<Job> {
  const { loop, source, settings } = step;
  const { base, authorship } = options;
  const { tree } = source.snapshot;
  refuseSecondStep(loop);
  if (authorship.size === 0) {
    throw new ClaudorError("no_change", "No code has changed, so there is nothing to inspect.", {
      fix: loop.base ? "Build the plan first." : "Name an earlier commit with --base.",
    });
  }
  const stop = inspectionStop(loop);
  if (stop) throw stopError(stop);

  const seats = chooseSeats(step, options);
  const proven =
    loop.proved?.passed &&
    loop.proved.command === loop.proof &&
    (await codeChanges(source.repo, loop, loop.proved.tree, tree)).length === 0;
  const round: Omit<InspectionRound, "job" | "state"> = {
    base,
    tree,
    allowUnverified: !!step.allowUnverified,
  };
  const number = inspectionsUsed(loop) + 1;
  const details = {
    round: number,
    inspected_from: base,
    ...(seats.length > 1 && announceBudget(seats.length * 2, step.limits, step)),
  };
  const hostWrote = [...authorship.values()].flat().includes(hostAuthors(loop)[0] ?? null);
  const job = await startReview(
    {
      ...requestFor(step),
      role: "inspect",
      title: `${plural(authorship.size, "file")}, round ${number}${options.focus ? `: ${options.focus}` : ""}`,
      task: inspectionPrompt({ intent: options.plan, focus: options.focus }),
      patch: {
        proof: proven && loop.proved ? { ...loop.proved, output: "" } : null,
        warnings: hostWrote && !step.parent ? checkHostModel(loop, []) : [],
        inner: { ...step.limits, details },
      },
    },
    { seats, order: { authors: [], diff: { from: base, to: tree } } },
    {
      name: "inspect",
      params: {
        loop: refTo(loop),
        round,
        proof: proven ? null : proofOrder(loop.proof, settings),
      } satisfies Partial<InspectionParams>,
    },
  );
  saveRound(loop, "inspections", { ...round, job: job.id, state: "running" });
  return job;
}

/** No vendor approves code that it wrote. Unless the user names inspectors, each side takes the other's part. */
function chooseSeats({ loop, settings, allowUnverified }: Step, options: InspectionOptions): Seat[] {
  const { authorship } = options;
  const everyone: Authors = [...new Set([...authorship.values()].flat())];
  const named = options.agent !== undefined || options.with !== undefined || loop.inspectors.length > 0;
  const [usual] = inspectorsOf(loop) as [Casting];
  const cursorIsFree = usual.agent === "cursor" && !everyone.includes("cursor");
  const sideFor = (author: Authors[number]): Casting["agent"] =>
    author === "anthropic" || (author === "openai" && cursorIsFree) ? "cursor" : "claude";
  const sides = [...new Set(everyone.map(sideFor))];
  // With two sides, the flags are about the builder's opposite, as they would be with one.
  const cast = named
    ? castFromFlags(options, inspectorsOf(loop))
    : sides.flatMap((agent) =>
        sides.length === 1 || agent === usual.agent ? castFromFlags(options, [{ agent }]) : [{ agent }],
      );
  const authorsFor = ({ agent }: Casting): Authors =>
    named ? everyone : everyone.filter((author) => sideFor(author) === agent);
  if (named && everyone.includes("cursor") && loop.builds.length === 0) checkHostModel(loop, cast);

  const workers = chooseReviewers(cast, authorsFor, {
    ...options,
    role: "inspect",
    settings,
    allowUnverified,
  });
  return cast.map((casting, at) => {
    const authors = authorsFor(casting);
    const files = [...authorship]
      .filter(([, wrote]) => wrote.some((author) => authors.includes(author)))
      .map(([path]) => path);
    return {
      worker: workers[at] as Worker,
      order: { authors, note: authors.length < everyone.length ? ownPartNote(files) : undefined },
    };
  });
}
