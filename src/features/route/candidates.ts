import { probeAgent } from "../../agents/probe.ts";
import { AGENT_NAMES, AGENTS } from "../../agents/registry.ts";
import type { AgentName } from "../../agents/types.ts";
import { type Authors, expectedVendor } from "../../agents/vendor.ts";
import type { Settings } from "../../config/settings.ts";
import { chooseModel } from "../../jobs/choose-agent.ts";
import type { PastJob } from "../../jobs/history.ts";
import type { Role } from "../../jobs/job.ts";
import { percentUsed, whySpent } from "../../jobs/quota.ts";
import { cacheFolder } from "../../store/paths.ts";
import { describeChoice, isSecondVendor } from "../../verify/review/independence.ts";

export interface Candidate extends ModelFacts {
  /** This user's own medians and pass rate in the role, once there are enough jobs to go by. */
  measured: { ms: number | null; cost: number | null; passRate: number | null };
  /** In percent, and zero where it is unknown. */
  quotaUsed: number;
}

const ROUTED = AGENT_NAMES.filter((agent) => AGENTS[agent].routing);
const ENOUGH_JOBS = 3;

/** The agents and models that could take the work now, and why each of the others could not. */
export async function findCandidates(
  role: Role,
  { settings, authors, history }: { settings: Settings; authors: Authors; history: PastJob[] },
): Promise<{ ready: Candidate[]; unavailable: string[] }> {
  const ready: Candidate[] = [];
  const unavailable: string[] = [];
  const cacheDir = cacheFolder();
  const probes = await Promise.all(
    ROUTED.map((agent) => probeAgent(agent, { cli: settings.find(`${agent}.bin`)?.value, cacheDir })),
  );
  for (const [at, agent] of ROUTED.entries()) {
    const { cli, signedIn, models } = probes[at] as (typeof probes)[number];
    if (!cli || signedIn === false) {
      unavailable.push(`${agent} is not ${cli ? "signed in" : "installed"}`);
      continue;
    }
    const known = AGENTS[agent].routing?.known.map(({ model }) => model) ?? [];
    for (const model of new Set([chooseModel(settings, role, agent).model, ...known])) {
      const own = history.filter((job) => job.agent === agent && (model === null || job.model === model));
      const obstacle = findObstacle({ agent, model }, { authors, models, own });
      if (obstacle) unavailable.push(`${describeChoice({ agent, model })} ${obstacle}`);
      else
        ready.push({
          ...factsAbout(agent, model),
          measured: measure(own, role),
          quotaUsed: percentUsed(agent),
        });
    }
  }
  return { ready, unavailable };
}

function findObstacle(
  choice: Pick<Candidate, "agent" | "model">,
  { authors, models, own }: { authors: Authors; models: string[] | null; own: PastJob[] },
): string | null {
  if (!expectedVendor(choice)) return "hides its vendor";
  if (!isSecondVendor(choice, authors)) return "is no second vendor";
  if (choice.model && models && !models.includes(choice.model)) return "is not offered to this account";
  return whySpent(choice.agent, own);
}

function measure(own: PastJob[], role: Role): Candidate["measured"] {
  const done = own.filter((job) => job.state === "done" && job.role === role);
  const median = (values: (number | null)[]): number | null => {
    const known = values.filter((value) => value !== null).sort((a, b) => a - b);
    return known.length >= ENOUGH_JOBS ? (known[known.length >> 1] as number) : null;
  };
  const proofs = role === "delegate" ? own.filter(({ proof_passed }) => proof_passed !== null) : [];
  return {
    ms: median(done.map(({ elapsed_ms }) => elapsed_ms)),
    cost: median(done.map(({ cost_usd }) => cost_usd)),
    passRate:
      proofs.length >= ENOUGH_JOBS
        ? proofs.filter(({ proof_passed }) => proof_passed).length / proofs.length
        : null,
  };
}

/** Where the router starts, before it has this user's own measurements. */
export const KNOWLEDGE_DATE = "2027-01";

export interface ModelFacts {
  agent: AgentName;
  /** Null is whatever the agent is configured to use. */
  model: string | null;
  /** Part of a subscription's included usage. */
  included: boolean;
  /** A review round in one published comparison. Null where it says nothing. */
  minutes: [least: number, most: number] | null;
  /** Found subtler bugs in that comparison. */
  deep: boolean;
}

function factsAbout(agent: AgentName, model: string | null): ModelFacts {
  const { routing } = AGENTS[agent];
  const { minutes = null, deep = false } = routing?.known.find((known) => known.model === model) ?? {};
  return { agent, model, included: routing?.included?.test(model ?? "") ?? false, minutes, deep };
}
