import type { Settings } from "../../config/settings.ts";
import { usageError } from "../../errors.ts";
import {
  chooseModel,
  parseAgentAndModel,
  type ResolvedAgent,
  resolveAgent,
} from "../../jobs/choose-agent.ts";
import { type Authors, checkReviewer, describeChoice } from "../../verify/review/independence.ts";
import type { AgentChoice } from "./loop.ts";

export interface ReviewerFlags {
  agent?: string;
  /** `agent` or `agent:model`, one for each member of a panel. */
  with?: string[];
  model?: string;
  effort?: string;
  cli?: string;
  allowCursorMcp?: boolean;
}

/** Who the flags name, else `usual` with the flags' model and effort. */
export function castFromFlags(flags: ReviewerFlags, usual: AgentChoice[]): AgentChoice[] {
  const names = [...(flags.agent === undefined ? [] : [flags.agent]), ...(flags.with ?? [])];
  const cast: AgentChoice[] = names.length > 0 ? names.map(parseAgentAndModel) : usual;
  if (cast.length > 1 && (flags.model !== undefined || flags.cli !== undefined)) {
    throw usageError(
      "--model and --cli cannot apply to several reviewers.",
      "Name each model, as in --with cursor:composer-2.5.",
    );
  }
  if (names.length > 0 && flags.model !== undefined && cast[0]?.model)
    throw usageError("The model is given twice.", "Keep one of them.");
  return cast.map(({ agent, model, effort }) => ({
    agent,
    model: flags.model ?? model,
    effort: flags.effort ?? effort,
  }));
}

export interface ReviewerOptions extends Pick<ReviewerFlags, "cli" | "allowCursorMcp"> {
  role: "review" | "inspect";
  settings: Settings;
  allowUnverified?: boolean;
}

/** Checks each reviewer against the authors of what it will see, before anything is launched. */
export function chooseReviewers<Member extends AgentChoice>(
  cast: Member[],
  authors: (casting: Member) => Authors,
  options: ReviewerOptions,
): ResolvedAgent[] {
  const { role, settings, cli, allowCursorMcp } = options;
  if (allowCursorMcp && !cast.some(({ agent }) => agent === "cursor")) {
    throw usageError("--allow-cursor-mcp needs Cursor as a reviewer.", "Leave it out.");
  }
  const workers = cast.map((casting) => {
    // Independence comes before a missing CLI: installing the wrong reviewer would not help.
    checkReviewer(
      { agent: casting.agent, ...chooseModel(settings, role, casting.agent, casting.model) },
      authors(casting),
      options,
    );
    const mcp = allowCursorMcp && casting.agent === "cursor";
    return resolveAgent(settings, role, {
      ...casting,
      cli,
      access: { level: "read-only", ...(mcp && { mcp }) },
    });
  });
  const names = workers.map(describeChoice);
  const twice = names.find((name, at) => names.indexOf(name) !== at);
  if (twice) throw usageError(`${twice} is on the panel twice.`, "Name each reviewer once.");
  return workers;
}
