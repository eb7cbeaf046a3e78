import { agentEnv } from "../../agents/credentials.ts";
import { installedCli } from "../../agents/find-cli.ts";
import { asker } from "../../agents/probe.ts";
import { readIfPresent } from "../../store/files.ts";
import { listSome } from "../../text/count.ts";
import { formatDuration } from "../../text/duration.ts";
import { hasPlugin } from "../desired-config.ts";
import { hookRuns, lastFault } from "../hook-health.ts";
import { beyondPlainJson } from "../json-text.ts";
import { type Obstacle, obstaclesIn } from "../obstacles.ts";
import { coversUser, isInstalled, type Place, placeOf, readsPlainJson, type SetupHost } from "../places.ts";
import { planSetup } from "../plan.ts";
import { readReceipt } from "../receipt.ts";
import type { Check } from "./check.ts";

export const ago = (at: number): string => `${formatDuration(Date.now() - at)} ago`;

/** The installed files are right when setup would change nothing, and the host loads them. */
export async function checkSetup(host: SetupHost, root: string, chosenCli: string | null): Promise<Check[]> {
  const name = `${host} setup`;
  const user = placeOf(host, null);
  const places = [user, placeOf(host, root)].filter((place) => !coversUser(place) && readReceipt(place));
  const setup = { op: "setup", host } as const;
  if (places.length === 0 && !hasPlugin(user))
    return isInstalled(host) ? [{ name, status: "warning", detail: "not set up", fix: setup }] : [];
  const plans = places.map(planSetup);
  if (plans.length === 0 && !isInstalled(host)) return [];
  const rejected = host === "claude" ? await rejectedByClaude(user.hooks, chosenCli) : [];
  const limits = [...obstaclesIn(host, root), ...places.flatMap(doubtfulFiles)];
  const faults = [
    ...rejected.map((fault): Check => ({ name, status: "problem", ...fault })),
    ...limits.map((fault): Check => ({ name, status: "warning", ...fault })),
  ];
  if (plans.length === 0)
    return [
      ...faults,
      { name, status: "warning", detail: "the plugin is installed, with no statusline", fix: setup },
    ];
  const installed = plans.flatMap(({ place, changes, notes }): Check[] => {
    const stale = `missing or out of date: ${listSome(
      changes.map(({ path }) => path),
      3,
    )}`;
    return [
      changes.length > 0
        ? { name, status: "problem", detail: stale, fix: place.project ? { ...setup, project: true } : setup }
        : { name, status: faults.length > 0 ? "info" : "ok", detail: `up to date in ${place.folder}` },
      ...notes.map((detail): Check => ({ name, status: "info", detail })),
    ];
  });
  return [...faults, ...installed];
}

/** One value of the wrong type voids the whole file, and only Claude Code knows its own schema. */
async function rejectedByClaude(file: string, chosenCli: string | null): Promise<Obstacle[]> {
  const cli = installedCli("claude", chosenCli);
  if (!cli) return [];
  const { text } = await asker(cli, { ...agentEnv("claude"), CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" })(
    "doctor",
  );
  return text
    .split("\n")
    .flatMap((line) =>
      line.startsWith(`- ${file}`) ? line.slice(file.length + 2).replace(/^( ›|:) /, "") : [],
    )
    .filter(
      (reason) => /Expected|Invalid|malformed/.test(reason) && !/\b(skipped|ignored|removed)\b/.test(reason),
    )
    .map((reason) => ({
      detail: `Claude Code rejects all of ${file}: ${reason}`,
      fix: `Correct that in ${file}`,
    }));
}

/** Where the host is not known to accept more than plain JSON, nor to reject it. */
function doubtfulFiles(place: Place): Obstacle[] {
  return [place.hooks, place.mcp].flatMap((file) => {
    const extra = !readsPlainJson(place, file) && beyondPlainJson(readIfPresent(file) ?? "");
    return extra
      ? {
          detail: `the host may ignore ${file}, which is not plain JSON`,
          fix: `Remove ${extra} and any others`,
        }
      : [];
  });
}

/** That hooks once ran is no sign of health while `setup` has a fault. */
export function checkHookRuns(host: SetupHost, setup: Check[], root: string): Check[] {
  const name = `${host} hooks`;
  const obstacles = obstaclesIn(host, root);
  const runs = hookRuns.all().filter((run) => run.host === host);
  if (runs.length > 0)
    return [
      {
        name,
        status: setup.every(({ status }) => status !== "problem") && obstacles.length === 0 ? "ok" : "info",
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
