import type { Advice, NextAction } from "../../advice.ts";
import { advice, argumentsOf } from "../../advice.ts";
import type { AgentName } from "../../agents/types.ts";
import type { Authors } from "../../agents/vendor.ts";
import { runsAnyVendor } from "../../agents/vendor.ts";
import { requireHost } from "../../config/host.ts";
import { loadSettings } from "../../config/settings.ts";
import { recentJobs } from "../../jobs/history.ts";
import type { Role } from "../../jobs/job.ts";
import type { Options } from "../../operations/catalog.ts";
import { hostAuthors, reportedModel } from "../../verify/authorship/host.ts";
import { describeChoice } from "../../verify/review/independence.ts";
import { chooseHost } from "../loop/roles.ts";
import type { Candidate } from "./candidates.ts";
import { findCandidates } from "./candidates.ts";
import type { Priority } from "./rank.ts";
import { grounds, rank } from "./rank.ts";

export type RouteOptions = Options<"route">;

export interface Handoff {
  agent: AgentName;
  model: string | null;
  reason: string;
  command: NextAction;
  /** The same, as claudor's arguments. */
  args: string[];
}

export type Route = { situation: Situation; priority: Priority; unavailable: string[] } & (
  | ({ action: Exclude<Action, "stay">; alternative: Handoff | null } & Handoff)
  | { action: "stay"; reason: Advice; agent: null; model: null; command: null; alternative: Handoff | null }
);

type Action = "stay" | "second-opinion" | "investigate" | "delegate" | "loop";
type Situation = NonNullable<RouteOptions["situation"]>;

/** The caller names the situation. The task's words are never read for it. */
const SITUATIONS = {
  task: {
    action: "delegate",
    role: "delegate",
    priority: "cost",
    why: "A bounded task can run in the background.",
  },
  plan: {
    action: "second-opinion",
    role: "review",
    priority: "cost",
    why: "A plan is cheapest to correct before it is built.",
  },
  code: {
    action: "second-opinion",
    role: "inspect",
    priority: "cost",
    why: "Another vendor sees what the author does not.",
  },
  stuck: {
    action: "investigate",
    role: "ask",
    priority: "depth",
    why: "A fresh, read-only look does not share your assumptions.",
  },
  feature: {
    action: "loop",
    role: "review",
    priority: "cost",
    why: "A feature is worth a reviewed plan, a proof and an inspection.",
  },
} as const satisfies Record<Situation, { action: Action; role: Role; priority: Priority; why: string }>;

const HISTORY_JOBS = 300;

/** Recommends one next move, with no model call. */
export async function route(task: string, options: RouteOptions): Promise<Route> {
  const { situation = "task" } = options;
  const { action, role, why, ...usual } = SITUATIONS[situation];
  const priority = options.priority ?? usual.priority;
  const reviews = role === "review" || role === "inspect";
  const host =
    reviews || options.host === "codex" ? chooseHost(options.host, null) : requireHost(options.host);
  const host_model = options.hostModel ?? reportedModel(host);
  // The history is read while git reads the settings.
  const [settings, history] = await Promise.all([loadSettings(options.cwd), recentJobs(HISTORY_JOBS)]);
  let authors: Authors = [];
  if (host !== "shell") {
    const author = { host, host_model };
    authors =
      role === "inspect"
        ? await (await import("./code-authors.ts")).codeAuthors(options.cwd, settings, author)
        : hostAuthors(author);
  }

  const { ready, unavailable } = await findCandidates(role, { settings, authors, history });
  // Cursor is a second vendor to a Cursor host only once that host's model is known.
  const [best, ...rest] = rank(
    ready.filter(({ agent }) => agent !== host || !runsAnyVendor(agent) || host_model !== null),
    priority,
  );
  const author = { host, hostModel: host_model ?? undefined };
  const handoff = (candidate: Candidate): Handoff => {
    const command = actionFor(situation, candidate, task, author);
    const { agent, model } = candidate;
    return { agent, model, reason: grounds(candidate), command, args: argumentsOf(command) };
  };
  const common = { situation, priority, unavailable };
  const stay = { ...common, action: "stay", agent: null, model: null, command: null } as const;
  if (!best)
    return {
      ...stay,
      reason: advice`No agent of another vendor is ready; \`${{ op: "doctor" }}\` says how to fix that.`,
      alternative: null,
    };
  if ((best.measured.passRate ?? 1) < 0.5) {
    return {
      ...stay,
      reason: "Most of your recent delegations failed their proof, on every agent that is ready.",
      alternative: handoff(best),
    };
  }
  const first = handoff(best);
  return {
    ...common,
    action,
    ...first,
    reason: `${why} ${first.reason}`,
    alternative: rest[0] ? handoff(rest[0]) : null,
  };
}

function actionFor(
  situation: Situation,
  candidate: Candidate,
  task: string,
  author: { host: string; hostModel?: string },
): NextAction {
  const worker = { agent: candidate.agent, model: candidate.model ?? undefined, text: task || "-" };
  const reviewer = { with: [describeChoice(candidate)], ...author };
  if (situation === "task") return { op: "delegate", ...worker };
  if (situation === "stuck") return { op: "ask", ...worker };
  if (situation === "code") return { op: "inspect", ...reviewer, text: task || undefined };
  return { op: situation === "plan" ? "review" : "loop start", ...reviewer };
}
