import { readIfPresent } from "../../store/files.ts";
import { listSome } from "../../text/count.ts";
import { formatDuration } from "../../text/duration.ts";
import { hasPlugin } from "../desired-config.ts";
import { hookRuns, lastFault } from "../hook-health.ts";
import { valueAt } from "../json-text.ts";
import { coversUser, isInstalled, placeOf, type SetupHost } from "../places.ts";
import { planSetup } from "../plan.ts";
import { readReceipt } from "../receipt.ts";
import type { Check } from "./check.ts";

const ago = (at: number): string => `${formatDuration(Date.now() - at)} ago`;

/** The installed files are right when setup would change nothing. */
export function checkSetup(host: SetupHost, root: string): Check[] {
  const name = `${host} setup`;
  const user = placeOf(host, null);
  const places = [user, placeOf(host, root)].filter((place) => !coversUser(place) && readReceipt(place));
  const setup = { op: "setup", host } as const;
  if (places.length === 0) {
    if (!isInstalled(host)) return [];
    const detail = hasPlugin(user) ? "the plugin is installed, with no statusline" : "not set up";
    return [{ name, status: "warning", detail, fix: setup }];
  }
  return places.flatMap((place): Check[] => {
    const { changes, notes } = planSetup(place);
    const stale = `missing or out of date: ${listSome(
      changes.map(({ path }) => path),
      3,
    )}`;
    const checks: Check[] = [
      changes.length > 0
        ? { name, status: "problem", detail: stale, fix: place.project ? { ...setup, project: true } : setup }
        : { name, status: "ok", detail: `up to date in ${place.folder}` },
      ...notes.map((detail): Check => ({ name, status: "info", detail })),
    ];
    if (valueAt(readIfPresent(place.hooks) ?? "", ["disableAllHooks"]) === true)
      checks.push({
        name,
        status: "warning",
        detail: "hooks are turned off",
        fix: `Remove disableAllHooks from ${place.hooks}`,
      });
    return checks;
  });
}

export function checkHookRuns(host: SetupHost): Check[] {
  const name = `${host} hooks`;
  const runs = hookRuns.all().filter((run) => run.host === host);
  if (runs.length > 0)
    return [
      {
        name,
        status: "ok",
        detail: `last ran: ${runs.map(({ event, at }) => `${event} ${ago(at)}`).join(", ")}`,
      },
    ];
  return isInstalled(host)
    ? [{ name, status: "info", detail: "none has run yet", fix: "After setup, start a new session" }]
    : [];
}

export function checkHookFault(): Check[] {
  const fault = lastFault();
  // A fault that lasts is recorded again on every turn.
  if (!fault || Date.now() - fault.at > 86_400_000) return [];
  return [
    {
      name: fault.source,
      status: "warning",
      detail: `failed ${ago(fault.at)}: ${fault.message}`,
      fix: fault.fix,
    },
  ];
}
