import { findCli } from "../../agents/find-cli.ts";
import { AGENT_NAMES, AGENTS } from "../../agents/registry.ts";
import type { AgentChoice } from "../../agents/types.ts";
import type { Authors } from "../../agents/vendor.ts";
import type { Host } from "../../config/host.ts";
import type { Settings } from "../../config/settings.ts";
import { chooseModel } from "../../jobs/choose-agent.ts";
import { standingInspector, usualInspector } from "./choose-reviewers.ts";
import { isSecondVendor } from "./independence.ts";

/**
 * For a review that no loop has cast: the `reviewer` setting, else the usual one or another that is installed.
 * The host that is `asking` comes last, since its user wants a second opinion.
 */
export function availableReviewer(authors: Authors, settings: Settings, asking?: Host | null): AgentChoice {
  const usual = usualInspector(authors, settings);
  if (standingInspector(authors, settings)) return usual;
  const candidates = [usual.agent, ...AGENT_NAMES.filter((name) => AGENTS[name].program)];
  candidates.sort((one, other) => Number(one === asking) - Number(other === asking));
  const agent = candidates.find((agent) => {
    if (!isSecondVendor({ agent, ...chooseModel(settings, "inspect", agent) }, authors)) return false;
    try {
      return !!findCli(agent, settings.find(`${agent}.bin`)?.value);
    } catch {
      return false;
    }
  });
  // With none, choosing the usual one fails with the way to install it.
  return agent ? { agent } : usual;
}
