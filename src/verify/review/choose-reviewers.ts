import { advice, option } from "../../advice.ts";
import { AGENTS } from "../../agents/registry.ts";
import type { AgentChoice } from "../../agents/types.ts";
import type { Authors } from "../../agents/vendor.ts";
import { expectedVendor } from "../../agents/vendor.ts";
import type { Settings } from "../../config/settings.ts";
import { usageError } from "../../errors.ts";
import { chooseModel, parseAgentAndModel, resolveAgent } from "../../jobs/choose-agent.ts";
import type { ResolvedAgent } from "../../jobs/job.ts";
import type { REVIEWER_FLAGS } from "../../operations/loop.ts";
import type { Values } from "../../operations/operation.ts";
import type { MODEL_FLAGS } from "../../operations/shared.ts";
import { otherSide } from "../authorship/sides.ts";
import { checkReviewer, describeChoice, isSecondVendor } from "./independence.ts";

export type ReviewerFlags = Values<typeof REVIEWER_FLAGS & typeof MODEL_FLAGS>;

/** Who the flags name, else `usual` with the flags' model and effort. */
export function choicesFromFlags(flags: ReviewerFlags, usual: AgentChoice[]): AgentChoice[] {
  const names = [...(flags.agent === undefined ? [] : [flags.agent]), ...(flags.with ?? [])];
  const choices: AgentChoice[] = names.length > 0 ? names.map(parseAgentAndModel) : usual;
  if (choices.length > 1 && (flags.model !== undefined || flags.cli !== undefined)) {
    throw usageError(
      "--model and --cli cannot apply to several reviewers.",
      advice`Name each model, as in ${option("with", "cursor:composer-2.5")}.`,
    );
  }
  if (names.length > 0 && flags.model !== undefined && choices[0]?.model)
    throw usageError("The model is given twice.", "Keep one of them.");
  return choices.map(({ agent, model, effort }) => ({
    agent,
    model: flags.model ?? model,
    effort: flags.effort ?? effort,
  }));
}

/** The `reviewer` setting, unless it names one of the authors: so `--agent` can be the usual reviewer itself. */
export function standingInspector(authors: Authors, settings: Settings): AgentChoice | null {
  const standing = settings.get("reviewer");
  if (!standing) return null;
  const choice = parseAgentAndModel(standing);
  const vendor = expectedVendor({
    ...choice,
    ...chooseModel(settings, "inspect", choice.agent, choice.model),
  });
  return vendor && authors.includes(vendor) ? null : choice;
}

/** Who inspects these authors' work when no flag says. */
export function usualInspector(authors: Authors, settings: Settings, mayAdd: Authors = []): AgentChoice {
  return standingInspector([...authors, ...mayAdd], settings) ?? { agent: otherSide(authors, mayAdd) };
}

export interface ReviewerOptions extends Pick<ReviewerFlags, "cli" | "allowCursorMcp"> {
  role: "review" | "inspect";
  settings: Settings;
  allowUnverified?: boolean;
  anyReviewer?: boolean;
}

/** Checks each reviewer against the authors of what it will see, before anything is launched. */
export function chooseReviewers<Member extends AgentChoice>(
  choices: Member[],
  authors: (choice: Member) => Authors,
  options: ReviewerOptions,
): ResolvedAgent[] {
  const { role, settings, cli, allowCursorMcp } = options;
  if (allowCursorMcp && !choices.some(({ agent }) => AGENTS[agent].capabilities.readOnlyMcp)) {
    throw usageError("--allow-cursor-mcp needs Cursor as a reviewer.", "Leave it out.");
  }
  const workers = choices.map((choice) => {
    // Independence comes before a missing CLI: installing the wrong reviewer would not help.
    if (!options.anyReviewer)
      checkReviewer(
        { agent: choice.agent, ...chooseModel(settings, role, choice.agent, choice.model) },
        authors(choice),
        options,
      );
    const mcp = allowCursorMcp && AGENTS[choice.agent].capabilities.readOnlyMcp;
    return resolveAgent(settings, role, {
      ...choice,
      cli,
      suits: (agent, model) =>
        isSecondVendor({ agent, ...chooseModel(settings, role, agent, model) }, authors(choice)),
      access: { level: "read-only", ...(mcp && { mcp }) },
    });
  });
  const names = workers.map(describeChoice);
  const twice = names.find((name, at) => names.indexOf(name) !== at);
  if (twice) throw usageError(`${twice} is on the panel twice.`, "Name each reviewer once.");
  return workers;
}
