import { globSync } from "node:fs";
import { release } from "node:os";
import { advice } from "../../advice.ts";
import { agentEnv } from "../../agents/credentials.ts";
import type { Sandbox } from "../../agents/definition.ts";
import { AGENTS } from "../../agents/registry.ts";
import type { AgentName } from "../../agents/types.ts";
import { readIfPresent } from "../../store/files.ts";
import type { Check } from "./check.ts";

interface Obstacle {
  cause: string;
  cure: string;
}

// On Ubuntu this is a protection of the whole system, so the cure is an exception for one program.
const NAMESPACES = "user namespaces are restricted";

export async function checkSandbox(agent: AgentName, cli: string, { needs, trial }: Sandbox): Promise<Check> {
  const name = `${agent} sandbox`;
  const obstacle = (await machineObstacle(agent, needs)) ?? (await trialObstacle(agent, cli, trial));
  if (!obstacle) return { name, status: "ok", detail: trial ? "works" : "this machine has what it needs" };
  const otherwise = AGENTS[agent].capabilities.noAllowRun
    ? ""
    : advice`, or name the programs that jobs may run: ${{ op: "config", key: "allowRun", example: "npm" }}`;
  return {
    name,
    status: "warning",
    detail: `${obstacle.cause}, so jobs' commands are refused`,
    fix: advice`${obstacle.cure}${otherwise}`,
  };
}

async function runs(agent: AgentName, ...argv: string[]): Promise<boolean> {
  const options = { cwd: "/", env: agentEnv(agent), timeout: 20_000 };
  return (await Bun.spawn(argv, { ...options, stdout: "ignore", stderr: "ignore" }).exited) === 0;
}

async function trialObstacle(agent: AgentName, cli: string, trial?: string[]): Promise<Obstacle | null> {
  if (!trial || (await runs(agent, cli, ...trial))) return null;
  return { cause: "it does not start", cure: `See why with \`${agent} ${trial.join(" ")}\`` };
}

/** Tries what the sandbox is built on. */
async function machineObstacle(agent: AgentName, needs: Sandbox["needs"]): Promise<Obstacle | null> {
  if (!needs) return null;
  if (process.platform === "darwin") {
    const profile = "(version 1)(allow default)";
    if (await runs(agent, "/usr/bin/sandbox-exec", "-p", profile, "/usr/bin/true")) return null;
    return { cause: "Seatbelt does not start", cure: "Run claudor outside any other sandbox" };
  }
  if (needs === "landlock") return landlockObstacle();
  const missing = needs.programs.filter((name) => !Bun.which(name));
  if (missing.length > 0) {
    const packages = missing.join(" ").replace("bwrap", "bubblewrap");
    return {
      cause: `it needs ${missing.join(" and ")}`,
      cure: `Install ${packages} with your package manager`,
    };
  }
  const confined = await runs(
    agent,
    "bwrap",
    "--ro-bind",
    "/",
    "/",
    "--unshare-user",
    "--unshare-net",
    "true",
  );
  return confined
    ? null
    : {
        cause: NAMESPACES,
        cure: "Allow them for bwrap alone (on Ubuntu, with an AppArmor profile for /usr/bin/bwrap that has `userns,`)",
      };
}

function landlockObstacle(): Obstacle | null {
  const [major = 0, minor = 0] = release().split(".").map(Number);
  const modules = readIfPresent("/sys/kernel/security/lsm");
  if (major * 1000 + minor < 6002 || modules?.includes("landlock") === false)
    return { cause: "it needs Linux 6.2 or later with Landlock", cure: "Use such a kernel" };
  return appArmorObstacle(
    readIfPresent("/proc/sys/kernel/apparmor_restrict_unprivileged_userns"),
    globSync("/etc/apparmor.d/*cursor*"),
  );
}

export function appArmorObstacle(restriction: string | null, profiles: string[]): Obstacle | null {
  return restriction?.trim() === "1" && profiles.length === 0
    ? { cause: NAMESPACES, cure: "Install Cursor's cursor-sandbox-apparmor package" }
    : null;
}
