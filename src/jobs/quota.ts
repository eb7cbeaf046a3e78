// How much of each subscription is used, as its agent last reported it.
import { type AgentName, Quota } from "../agents/types.ts";
import { documents } from "../store/documents.ts";

const quotas = documents("quota", Quota, "The agent's next turn reports it again.");

export function noteQuota(agent: AgentName, quota: Quota): void {
  quotas.set(agent, quota);
}

/** Without the windows that have begun again since. */
export function quotaOf(agent: AgentName): Quota | null {
  const quota = quotas.get(agent);
  const windows = quota?.windows.filter(({ resets_at }) => !resets_at || Date.parse(resets_at) > Date.now());
  return quota && windows?.length ? { ...quota, windows } : null;
}

/** Of the window that has least left. A figure with no reset time counts for five hours. */
export function percentUsed(agent: AgentName): number {
  const quota = quotaOf(agent);
  const isRecent = !!quota && Date.now() - Date.parse(quota.at) < 5 * 3_600_000;
  const windows = quota?.windows.filter(({ resets_at }) => resets_at || isRecent) ?? [];
  return Math.max(0, ...windows.map(({ used_percent }) => used_percent));
}
