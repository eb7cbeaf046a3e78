// How much of each subscription is used, as its agent last reported it.
import { isOutOfUsage } from "../agents/failures.ts";
import { type AgentName, Quota } from "../agents/types.ts";
import { documents } from "../store/documents.ts";
import type { PastJob } from "./history.ts";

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

/** For a quota whose reset time is unknown. */
const QUOTA_MEMORY_MS = 3 * 3_600_000;

/** Why the agent would refuse work now, going by its report and by its `own` jobs, newest first. */
export function whySpent(agent: AgentName, own: PastJob[]): string | null {
  if (percentUsed(agent) >= 100) return "has used up its quota";
  const last = own.find(({ state, error }) => state === "done" || isOutOfUsage(error));
  if (!last || !isOutOfUsage(last.error)) return null;
  const resets = Date.parse(last.resets_at ?? "") || last.ended_at + QUOTA_MEMORY_MS;
  if (resets <= Date.now()) return null;
  return last.error === "plan" ? "was recently refused by its plan" : "recently ran out of quota";
}
