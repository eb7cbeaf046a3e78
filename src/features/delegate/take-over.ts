// A task that passes from one agent to another, who has the same copy and none of the conversation.
import { join } from "node:path";
import { advice } from "../../advice.ts";
import { isOutOfUsage } from "../../agents/failures.ts";
import { probeAgent } from "../../agents/probe.ts";
import { AGENTS } from "../../agents/registry.ts";
import type { AgentName } from "../../agents/types.ts";
import { expectedVendor } from "../../agents/vendor.ts";
import { loadSettings, type Settings } from "../../config/settings.ts";
import { adviceOf, ClaudorError, fixed, toFailure } from "../../errors.ts";
import { findRoot } from "../../git/find-root.ts";
import { chooseModel } from "../../jobs/choose-agent.ts";
import { recentJobs } from "../../jobs/history.ts";
import { liveInstructions, liveTurns } from "../../jobs/instructions.ts";
import { agentTookPart, type Job, type ResolvedAgent } from "../../jobs/job.ts";
import { logReader } from "../../jobs/log.ts";
import { latestProof } from "../../jobs/outcome.ts";
import { describeProof, type Proof } from "../../jobs/proof.ts";
import { whySpent } from "../../jobs/quota.ts";
import { threadOf } from "../../jobs/records.ts";
import { readTask } from "../../jobs/run/context.ts";
import { CODING_AGENTS } from "../../operations/shared.ts";
import { readIfPresent } from "../../store/files.ts";
import { cacheFolder, jobFile } from "../../store/paths.ts";
import { listSome } from "../../text/count.ts";
import { checkLoopModel, checkReviewer, isSecondVendor } from "../../verify/review/independence.ts";
import { paragraphs, quoted } from "../../verify/review/prompts.ts";
import { knownSecrets } from "../../verify/sending/known-secrets.ts";
import { digest } from "./digest.ts";
import { checkInPlace } from "./in-place.ts";
import type { Checks } from "./kind.ts";

/** What an agent must know of work that others began. Null if nobody else has had a hand in it. */
export async function storySoFar(job: Job, failed: Proof | null): Promise<string | null> {
  const others = threadOf(job).some(
    (each) => each.taken_over_from.length > 0 || (each.agent !== job.agent && agentTookPart(each)),
  );
  const conversation = conversationBehind(job);
  if (!others) return conversation;
  const earlier = liveTurns(job).slice(0, -1);
  // The job that ran out of quota never got as far as its proof.
  const proof = failed ?? earlier.map(latestProof).findLast(Boolean);
  // Its own comes last in the prompt.
  const tasks = liveInstructions(job).slice(0, readTask(job).trim() ? -1 : undefined);
  const changed = job.files.map(({ path }) => path);
  return paragraphs(
    conversation,
    "You take over from another agent, whose work so far is in the files. Check it, then finish the task.",
    ...tasks.map((task, at) => quoted(at === 0 ? "task" : "later-instructions", task)),
    quoted("what-happened", await whatHappened(earlier, job)),
    changed.length > 0 && `Changed so far: ${listSome(changed, 100)}`,
    proof && `When it last ran, the check \`${proof.command}\` ${describeProof(proof)}.`,
  );
}

/** The digest of the host's conversation that the job's thread began with, if it did. */
export function conversationBehind(job: Job): string | null {
  return readIfPresent(jobFile(job.thread, "conversation"));
}

async function whatHappened(earlier: Job[], job: Job): Promise<string> {
  const entries = (await Promise.all([...earlier, job].map(({ id }) => logReader(id)()))).flat();
  const steps = entries.filter(
    ({ kind }) => !["phase", "progress", "proof", "steer", "warning"].includes(kind),
  );
  return digest(steps.reverse(), await knownSecrets({ cwd: job.repo })).text || "Nothing yet.";
}

/** The checks that the job's first agent had to pass before it was started. */
export async function checkSuccessor(
  job: Job,
  successor: ResolvedAgent,
  { reviewer, allowUnverified }: Checks,
): Promise<void> {
  if (job.kind === "build") checkLoopModel(successor, { allowUnverified });
  if (reviewer) checkReviewer(reviewer, [expectedVendor(successor)], { allowUnverified });
  if (job.in_place) await checkInPlace(successor, findRoot(join(job.repo, job.spec.folder)));
}

/** Adds to a quota's or a plan's fix the command that hands the task to an agent that is ready. */
export async function withOfferToTakeOver(error: unknown, job: Job, { reviewer }: Checks): Promise<unknown> {
  const failure = toFailure(error);
  if (!isOutOfUsage(failure.code) || (job.kind === "build" && job.parent)) return error;
  const settings = await loadSettings(job.repo);
  const suits = (agent: AgentName): boolean => {
    const vendor = expectedVendor({ agent, ...chooseModel(settings, "delegate", agent) });
    return agent !== job.agent && (!reviewer || isSecondVendor(reviewer, [vendor]));
  };
  const agent = await firstReadyAgent(CODING_AGENTS.filter(suits), settings);
  if (!agent) return error;
  const offer = advice`Let ${AGENTS[agent].label} take over: ${{ op: "resume", job: job.id, agent }}. Or: ${adviceOf(failure)}`;
  return ClaudorError.from({ ...failure, ...fixed(offer) });
}

/** The first that is installed, signed in and not known to be out of quota. */
export async function firstReadyAgent(agents: AgentName[], settings: Settings): Promise<AgentName | null> {
  const history = recentJobs(100);
  for (const agent of agents) {
    const own = history.filter((past) => past.agent === agent);
    if (whySpent(agent, own)) continue;
    const { cli, signedIn } = await probeAgent(agent, {
      cli: settings.find(`${agent}.bin`)?.value,
      cacheDir: cacheFolder(),
    });
    if (cli && signedIn !== false) return agent;
  }
  return null;
}
