import type { AgentChoice, AgentName } from "../../agents/types.ts";
import { type Authors, expectedVendor } from "../../agents/vendor.ts";
import { requireHost } from "../../config/host.ts";
import type { Settings } from "../../config/settings.ts";
import { usageError } from "../../errors.ts";
import { chooseModel } from "../../jobs/choose-agent.ts";
import { parseChoice } from "../../text/choice.ts";
import { hostAuthors } from "../../verify/authorship/host.ts";
import { otherSide } from "../../verify/authorship/sides.ts";
import { usualInspector } from "../../verify/review/choose-reviewers.ts";
import type { Loop } from "./loop.ts";

const AUTHORS = ["claude", "cursor", "codex"] as const;

/** Who wrote the work: `--host`, else the host around us, else whoever the loop already knows. */
export function chooseHost(flag: string | undefined, known: AgentName | null): AgentName {
  if (flag !== undefined && flag !== "shell") return parseChoice(flag, "--host", AUTHORS);
  const host = known ?? requireHost(flag);
  if (host !== "shell") return host;
  throw usageError(
    "From a plain shell, claudor cannot tell who wrote the work.",
    "Add --host claude, cursor or codex.",
  );
}

type LoopRoles = Pick<Loop, "host" | "host_model" | "reviewers" | "builder" | "inspectors">;

export function builderOf({ builder, host }: LoopRoles): AgentChoice {
  return builder ?? { agent: host as AgentName };
}

/** Any other builder is started by claudor. */
export function hostBuilds(loop: LoopRoles & Partial<Pick<Loop, "builds">>): boolean {
  const { agent, model } = builderOf(loop);
  return !loop.builds?.length && agent === loop.host && !model;
}

export function reviewersOf({ reviewers, host }: LoopRoles): AgentChoice[] {
  return reviewers.length > 0 ? reviewers : [{ agent: otherSide(host === "claude" ? ["anthropic"] : []) }];
}

export function inspectorsOf(loop: LoopRoles, settings: Settings): AgentChoice[] {
  if (loop.inspectors.length > 0) return loop.inspectors;
  return [usualInspector(builderVendors(loop, settings), settings, hostAuthors(loop))];
}

export function builderVendors(loop: LoopRoles, settings: Settings): Authors {
  const { agent, model } = builderOf(loop);
  return hostBuilds(loop)
    ? hostAuthors(loop).slice(0, 1)
    : [expectedVendor({ agent, ...chooseModel(settings, "build", agent, model) })];
}
