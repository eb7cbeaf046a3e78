// A task that passes from one agent to another, who has the same copy and none of the conversation.
import { join } from "node:path";
import { advice } from "../../advice.ts";
import { isOutOfUsage } from "../../agents/failures.ts";
import { probeAgent } from "../../agents/probe.ts";
import { AGENT_NAMES, AGENTS } from "../../agents/registry.ts";
import { expectedVendor } from "../../agents/vendor.ts";
import { loadSettings } from "../../config/settings.ts";
import { adviceOf, ClaudorError, fixed, toFailure } from "../../errors.ts";
import { findRoot } from "../../git/find-root.ts";
import { chooseModel } from "../../jobs/choose-agent.ts";
import { recentJobs } from "../../jobs/history.ts";
import { agentTookPart, type Job, type ResolvedAgent } from "../../jobs/job.ts";
import { logReader } from "../../jobs/log.ts";
import { describeProof, type Proof } from "../../jobs/proof.ts";
import { percentUsed } from "../../jobs/quota.ts";
import { threadOf } from "../../jobs/records.ts";
import { readTask } from "../../jobs/run/context.ts";
import { cacheFolder } from "../../store/paths.ts";
import { listSome } from "../../text/count.ts";
import { oneLine } from "../../text/printable.ts";
import { checkLoopModel, checkReviewer, isSecondVendor } from "../../verify/review/independence.ts";
import { paragraphs, quoted } from "../../verify/review/prompts.ts";
import { hideSecrets } from "../../verify/sending/hide-values.ts";
import { knownSecrets } from "../../verify/sending/known-secrets.ts";
import { checkInPlace } from "./in-place.ts";
import type { Checks } from "./kind.ts";

const DIGEST_CHARACTERS = 24_000;

/** What an agent must know of work that others began. Null if nobody else has had a hand in it. */
export async function storySoFar(job: Job, proof: Proof | null): Promise<string | null> {
  const earlier = threadOf(job).filter(({ id }) => id !== job.id);
  const others = earlier.some((each) => each.agent !== job.agent && agentTookPart(each));
  if (!others && job.taken_over_from.length === 0) return null;
  // A task that an agent never got is repeated in the next job's.
  const tasks = earlier
    .filter((each) => agentTookPart(each) || each.taken_over_from.length > 0)
    .map(readTask);
  const own = readTask(job);
  const changed = job.files.map(({ path }) => path);
  return paragraphs(
    "You take over from another agent, whose work so far is in the files. Check it, then finish the task.",
    ...tasks
      .filter((task) => task && !own.includes(task))
      .map((task, at) => quoted(at === 0 ? "task" : "later-instructions", task)),
    quoted(
      "what-happened",
      hideSecrets(await digest([...earlier, job]), await knownSecrets({ cwd: job.repo })),
    ),
    changed.length > 0 && `Changed so far: ${listSome(changed, 100)}`,
    proof && `When it last ran, the check \`${proof.command}\` ${describeProof(proof)}.`,
  );
}

/** One line for each thing said or done. The newest are kept. */
async function digest(jobs: Job[]): Promise<string> {
  const entries = (await Promise.all(jobs.map(({ id }) => logReader(id)()))).flat();
  const lines = entries
    .filter(({ kind }) => !["phase", "progress", "proof", "steer", "warning"].includes(kind))
    .map(({ kind, text }) => `${kind}: ${oneLine(text, kind === "message" ? 1500 : 200)}`);
  let room = DIGEST_CHARACTERS;
  const cut = lines.findLastIndex((line) => {
    room -= line.length + 1;
    return room < 0;
  });
  return (
    [...(cut === -1 ? [] : [`(${cut + 1} earlier steps left out)`]), ...lines.slice(cut + 1)].join("\n") ||
    "Nothing yet."
  );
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
  const history = recentJobs(100);
  for (const agent of AGENT_NAMES.filter((name) => name !== job.agent && AGENTS[name].capabilities.writes)) {
    const last = history.find((past) => past.agent === agent);
    const isSpent = isOutOfUsage(last?.error) && !(Date.parse(last?.resets_at ?? "") < Date.now());
    const vendor = expectedVendor({ agent, ...chooseModel(settings, "delegate", agent) });
    if (isSpent || percentUsed(agent) >= 100 || (reviewer && !isSecondVendor(reviewer, [vendor]))) continue;
    const { cli, signedIn } = await probeAgent(agent, {
      cli: settings.find(`${agent}.bin`)?.value,
      cacheDir: cacheFolder(),
    });
    if (!cli || signedIn === false) continue;
    const offer = advice`Let ${AGENTS[agent].label} take over: ${{ op: "resume", job: job.id, agent }}. Or: ${adviceOf(failure)}`;
    return ClaudorError.from({ ...failure, ...fixed(offer) });
  }
  return error;
}
