// What a plan review takes over from the round before: its verdict, or its reviewers' sessions.
import type { ResolvedAgent } from "../../../jobs/choose-agent.ts";
import type { Job } from "../../../jobs/job.ts";
import { familyOf } from "../../../jobs/records.ts";
import type { PanelMember } from "../../../verify/review/review-job.ts";
import { codeChanges } from "../code.ts";
import { appendToLog, UNVERIFIED_LINE } from "../log.ts";
import type { Loop, PlanRound } from "../loop.ts";
import { onwardFrom } from "../onward.ts";
import { changeLoop, jobOf } from "../records.ts";
import type { Step } from "./step.ts";

/** Only the latest round is compared, since it has overruled any other. Its tree lasts as long as its job. */
export async function isSameQuestion({ loop, source }: Step, request: string): Promise<boolean> {
  const last = loop.reviews.at(-1);
  if (last?.request !== request || !jobOf(last)) return false;
  return (await codeChanges(source.repo, loop, last.tree, source.snapshot.tree)).length === 0;
}

/** The latest round's job, unless that gave no verdict. */
export async function storedVerdict(step: Step): Promise<Job | undefined> {
  const last = step.loop.reviews.at(-1) as PlanRound;
  const job = jobOf(last);
  if (!job || job.error || last.state === "failed") return undefined;
  if (last.state === "running") return job;
  const loop = step.allowUnverified && !last.allowUnverified ? acceptUnverified(step.loop, last) : step.loop;
  const warnings = [
    ...job.warnings,
    "Nothing has changed, so this is the stored verdict. --fresh asks again.",
  ];
  const withDetails = (details: object): Job => ({
    ...job,
    warnings,
    inner: { ...job.inner, details: { ...job.inner.details, cached: true, ...details } },
  });
  // A cap may have been raised since.
  return withDetails(await onwardFrom(withDetails({ stopped: undefined }), step.source.repo, loop));
}

function acceptUnverified(loop: Loop, last: PlanRound): Loop {
  appendToLog(loop, `Plan review ${last.job} is accepted`, [UNVERIFIED_LINE]);
  const accepted = { ...last, allowUnverified: true };
  return changeLoop(loop, ({ reviews }) => ({ reviews: reviews.with(-1, accepted) })) ?? loop;
}

/**
 * Each reviewer of the last round on this plan goes on in its own session. When a panel is asked the same again
 * because one member failed, those who answered are not paid twice.
 */
export function resumeSessions(
  loop: Loop,
  workers: ResolvedAgent[],
  { askedBefore }: { askedBefore: boolean },
): { previous?: Job; seats: PanelMember[] } {
  const last = jobOf(loop.reviews.findLast(({ plan }) => plan === loop.plan));
  if (!last || last.resumed_by) return { seats: workers.map((worker) => ({ worker })) };
  const [only, ...others] = workers as [ResolvedAgent, ...ResolvedAgent[]];
  if (others.length === 0)
    return { previous: canGoOn(last, only) ? last : undefined, seats: [{ worker: only }] };

  const members = familyOf(last).filter(({ parent, role }) => parent && role === "review");
  // A member's verdict stands if every round since its own put the same question.
  const { request, tree } = loop.reviews.at(-1) as PlanRound;
  const since = loop.reviews.findLastIndex((round) => round.request !== request || round.state !== "failed");
  const failedRounds = askedBefore
    ? loop.reviews.slice(since + 1).filter((round) => round.tree === tree)
    : [];
  const seats = workers.map((worker): PanelMember => {
    const member = members.findLast((job) => canGoOn(job, worker));
    const stands = member?.review && !member.error && failedRounds.some(({ job }) => job === member.parent);
    return stands ? { worker, answered: member.id } : { worker, previous: member?.id };
  });
  return { previous: last.agent ? undefined : last, seats };
}

function canGoOn({ agent, model, resumed_by, error }: Job, worker: ResolvedAgent): boolean {
  return agent === worker.agent && model === worker.model && !resumed_by && error?.code !== "session_lost";
}
