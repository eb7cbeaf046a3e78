import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { version } from "../../../package.json";
import { parseAgent } from "../../agents/options.ts";
import { asker } from "../../agents/probe.ts";
import { AGENT_NAMES, AGENTS } from "../../agents/registry.ts";
import type { AgentName } from "../../agents/types.ts";
import { refuseOldGit, versionIn } from "../../agents/versions.ts";
import { GENERAL_SETTINGS } from "../../config/definitions.ts";
import { inHostSandbox } from "../../config/host.ts";
import { loadSettings } from "../../config/settings.ts";
import { findRoot } from "../../git/find-root.ts";
import { git } from "../../git/git.ts";
import { type PastJob, recentJobs } from "../../jobs/history.ts";
import { quotaOf } from "../../jobs/quota.ts";
import type { Options } from "../../operations/catalog.ts";
import { childEnv } from "../../process/child-env.ts";
import { row, transaction } from "../../store/database.ts";
import { corrupt } from "../../store/failures.ts";
import { cacheFolder, storePath } from "../../store/paths.ts";
import { plural } from "../../text/count.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import { stablePath } from "../desired-config.ts";
import { namedHosts } from "../places.ts";
import { checkAgent, chosenCli } from "./agents.ts";
import { attempt, type Check } from "./check.ts";
import { checkDisk } from "./disk.ts";
import { checkHookFault, checkHookRuns, checkSetup } from "./hosts.ts";

export interface DoctorOptions extends Options<"doctor"> {
  /** With `live`, hears who would be asked for how many turns. False spends nothing. */
  confirm(agents: AgentName[], turnsEach: number): boolean;
  onStep(name: string): void;
}

/** Only with `live` does it call a model. */
export async function doctor(options: DoctorOptions): Promise<Check[]> {
  const checks = await checkMachine(options);
  if (inHostSandbox())
    checks.unshift({
      name: "shell",
      status: "warning",
      detail: "in the host's sandbox, which may itself cause what fails below",
      fix: "Ask the user to run the command in a terminal.",
    });
  if (!options.live) return checks;
  const { asBugReport, checkLive, MOST_LIVE_TURNS } = await import("./live.ts");
  const named =
    options.agent === undefined
      ? AGENT_NAMES.filter((agent) => AGENTS[agent].program)
      : [parseAgent(options.agent)];
  const isReady = (agent: AgentName): boolean =>
    checks.some(({ name, status }) => name === agent && status === "ok");
  const agents = options.agent === undefined ? named.filter(isReady) : named;
  if (agents.length === 0 || !options.confirm(agents, MOST_LIVE_TURNS))
    return [
      ...checks,
      {
        name: "live",
        status: "warning",
        detail: "no agent was tried",
        fix: "Sign in to one, and agree to the turns.",
      },
    ];
  for (const agent of agents) checks.push(...(await checkLive(agent, options.onStep)));
  return asBugReport(checks);
}

/** Looks at everything that a job and its notice depend on. */
async function checkMachine({ cwd, host, live }: Options<"doctor">): Promise<Check[]> {
  const hosts = namedHosts(host);
  const settings = await loadSettings(cwd).catch(() => null);
  const store = await attempt("store", checkStore);
  const hasStore = store[0]?.status === "ok";
  // A live check finds out afresh whether a login is accepted.
  const past = (): PastJob[] => (hasStore && !live ? recentJobs(200) : []);
  const agents = (
    await Promise.all(
      AGENT_NAMES.map((agent) => attempt(agent, () => checkAgent(agent, settings, cwd, past()))),
    )
  ).flat();
  if (agents.every(({ status }) => status === "info"))
    agents.push({
      name: "agents",
      status: "problem",
      detail: "none is installed",
      fix: "Install one of the above.",
    });
  const installed = AGENT_NAMES.filter((agent) =>
    agents.some(({ name, status }) => name === agent && status === "ok"),
  );
  for (const agent of hasStore ? installed : []) {
    const quota = { agent, known: quotaOf(agent) };
    agents.splice(agents.findIndex(({ name }) => name === agent) + 1, 0, {
      name: `${agent} quota`,
      status: "info",
      detail: "",
      quota,
    });
  }
  const checks = await Promise.all([
    attempt("claudor", checkBinary),
    attempt("git", () => checkGit(cwd)),
    attempt("settings", () => {
      for (const key of Object.keys(GENERAL_SETTINGS)) settings?.get(key as keyof typeof GENERAL_SETTINGS);
      return [];
    }),
    store,
    hasStore ? attempt("disk", checkDisk) : [],
    agents,
    ...hosts.map(async (each) => {
      const { root } = findRoot(cwd);
      const setup = await attempt(`${each} setup`, () => checkSetup(each, root, chosenCli(each, settings)));
      return [
        ...setup,
        ...(hasStore ? await attempt(`${each} hooks`, () => checkHookRuns(each, setup, root)) : []),
      ];
    }),
    attempt("hook", checkHookFault),
  ]);
  return checks.flat();
}

async function checkBinary(): Promise<Check[]> {
  const [name, path] = ["claudor", stablePath()];
  const first = Bun.which(name);
  if (first && !(await runsThisVersion(first, path))) {
    const detail = `the skills run ${first}, which is not this version (${version})`;
    return [
      {
        name,
        status: "warning",
        detail,
        fix: `Remove it, or put ${shellQuote(dirname(path))} first on PATH`,
      },
    ];
  }
  if (first) return [{ name, status: "ok", detail: `${path} (${version})` }];
  const fix = `Add ${shellQuote(dirname(path))} to PATH`;
  return [{ name, status: "warning", detail: `${path} is not on PATH, where the skills look for it`, fix }];
}

async function runsThisVersion(program: string, own: string): Promise<boolean> {
  const real = realpathSync(program);
  // Asking the plugin's launcher could start a build.
  if (real === realpathSync(own) || existsSync(join(real, "../../.claude-plugin"))) return true;
  return (await asker(program, childEnv())("--version")).text.includes(version);
}

async function checkGit(cwd: string): Promise<Check[]> {
  const found = versionIn(await git({ cwd }, ["--version"])) ?? "0.0.0";
  refuseOldGit(cacheFolder(), { fresh: true });
  return [{ name: "git", status: "ok", detail: `${Bun.which("git")} (${found})` }];
}

function checkStore(): Check[] {
  const name = "store";
  // A write transaction also shows whether this shell could start a job.
  const jobs = transaction(() => row<{ count: number }>("SELECT count(*) AS count FROM jobs")?.count ?? 0);
  const verdict = row<{ quick_check: string }>("PRAGMA quick_check(1)")?.quick_check;
  if (verdict !== "ok") throw corrupt(verdict ?? "it cannot be checked");
  return [{ name, status: "ok", detail: `${storePath()} (${plural(jobs, "job")})` }];
}
