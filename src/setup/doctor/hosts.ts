import { existsSync, realpathSync } from "node:fs";
import { type Advice, advice } from "../../advice.ts";
import { agentEnv, forwardedVariables, USUAL_VARIABLES } from "../../agents/credentials.ts";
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

const NOT_SET_UP = "not set up";

export const ago = (at: number): string => `${formatDuration(Date.now() - at)} ago`;

/** The installed files are right when setup would change nothing, and the host loads them. */
export async function checkSetup(host: SetupHost, root: string, chosenCli: string | null): Promise<Check[]> {
  const name = `${host} setup`;
  const user = placeOf(host, null);
  const places = [user, placeOf(host, root)].filter((place) => !coversUser(place) && readReceipt(place));
  const setup = { op: "setup", host } as const;
  if (places.length === 0 && !hasPlugin(user))
    return isInstalled(host) ? [{ name, status: "warning", detail: NOT_SET_UP, fix: setup }] : [];
  const plans = places.map(planSetup);
  if (plans.length === 0 && !isInstalled(host)) return [];
  const loaded = host === "claude" ? [...new Set([user, ...places])] : [];
  const rejected = (await Promise.all(loaded.map((place) => rejectedByClaude(place, chosenCli)))).flat();
  const limits = [...obstaclesIn(host, root), ...places.flatMap(doubtfulFiles), ...lostToPlugin(user)];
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

/** How Claude Code says that it left out one entry, and loaded the rest. */
const ENTRY_ONLY = /\b(was|were|entry|entries|value|field) (skipped|ignored|removed)\b/;

/** One bad value voids the whole file, and only Claude Code knows its own schema. */
async function rejectedByClaude(
  { hooks: file, project }: Place,
  chosenCli: string | null,
): Promise<Obstacle[]> {
  const cli = installedCli("claude", chosenCli);
  if (!cli || !existsSync(file)) return [];
  const ask = asker(cli, { ...agentEnv("claude"), CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" });
  // Named, since in the project it could start the repository's servers.
  const { text } = await ask(...(project ? ["--settings", file] : []), "doctor");
  const starts = [file, realpathSync(file)].map((path) => `- ${path}`);
  return text.split("\n").flatMap((line) => {
    const start = starts.find((each) => line.startsWith(each));
    const [, mark, reason = ""] = (start && line.slice(start.length).match(/^( ›|:) (.*)/)) || [];
    if (!mark || (mark !== ":" && ENTRY_ONLY.test(reason.replace(/"[^"]*"/g, "")))) return [];
    return { detail: `Claude Code rejects all of ${file}: ${reason}`, fix: `Correct that in ${file}` };
  });
}

/** A plugin's entry is the same for everyone, so it can name only the usual variables. */
function lostToPlugin(place: Place): { detail: string; fix: Advice }[] {
  if (place.host !== "cursor" || !hasPlugin(place)) return [];
  const lost = forwardedVariables([]).filter((name) => process.env[name] && !USUAL_VARIABLES.includes(name));
  if (lost.length === 0) return [];
  return [
    {
      detail: `the plugin's MCP server does not get ${listSome(lost, 5)}`,
      fix: advice`Remove the plugin, then run: ${{ op: "setup" }}`,
    },
  ];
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
  const inPlace =
    setup.length > 0 && setup.every(({ status, detail }) => status !== "problem" && detail !== NOT_SET_UP);
  if (runs.length > 0)
    return [
      {
        name,
        status: inPlace && obstacles.length === 0 ? "ok" : "info",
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
