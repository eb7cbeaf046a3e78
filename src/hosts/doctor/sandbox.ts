import { release } from "node:os";
import { agentEnv } from "../../agents/credentials.ts";
import { readIfPresent } from "../../agents/files.ts";
import type { AgentName } from "../../agents/types.ts";
import type { Check } from "./check.ts";

interface Obstacle {
  cause: string;
  cure: string;
}

const NAMESPACES: Obstacle = {
  cause: "user namespaces are restricted",
  cure: "Allow them (on Ubuntu: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0)",
};

/** Tries what the agent's sandbox is built on. Only Codex can start its own without a model. */
export async function checkSandbox(agent: AgentName, cli: string): Promise<Check> {
  const name = `${agent} sandbox`;
  const obstacle = await findObstacle(agent, cli);
  if (!obstacle)
    return { name, status: "ok", detail: agent === "codex" ? "works" : "this machine has what it needs" };
  const otherwise =
    agent === "codex" ? "" : ', or name the programs that jobs may run: claudor config allowRun "npm"';
  return {
    name,
    status: "warning",
    detail: `${obstacle.cause}, so jobs' commands are refused`,
    fix: obstacle.cure + otherwise,
  };
}

async function findObstacle(agent: AgentName, cli: string): Promise<Obstacle | null> {
  const runs = async (...argv: string[]): Promise<boolean> => {
    const options = {
      cwd: "/",
      env: agentEnv(agent),
      timeout: 20_000,
      stdout: "ignore",
      stderr: "ignore",
    } as const;
    return (await Bun.spawn(argv, options).exited) === 0;
  };
  if (agent === "codex") {
    if (await runs(cli, "sandbox", "--", "true")) return null;
    return { cause: "it does not start", cure: "See why with: codex sandbox -- true" };
  }
  if (process.platform === "darwin") {
    if (await runs("/usr/bin/sandbox-exec", "-p", "(version 1)(allow default)", "/usr/bin/true")) return null;
    return { cause: "Seatbelt does not start", cure: "Run claudor outside any other sandbox" };
  }
  if (agent === "cursor") return landlockObstacle();
  const missing = (agent === "claude" ? ["bwrap", "socat"] : ["bwrap"]).filter((name) => !Bun.which(name));
  if (missing.length > 0) {
    const packages = missing.join(" ").replace("bwrap", "bubblewrap");
    return {
      cause: `it needs ${missing.join(" and ")}`,
      cure: `Install ${packages} with your package manager`,
    };
  }
  return (await runs("bwrap", "--ro-bind", "/", "/", "--unshare-user", "--unshare-net", "true"))
    ? null
    : NAMESPACES;
}

function landlockObstacle(): Obstacle | null {
  const [major = 0, minor = 0] = release().split(".").map(Number);
  const modules = readIfPresent("/sys/kernel/security/lsm");
  if (major * 1000 + minor < 6002 || modules?.includes("landlock") === false)
    return { cause: "it needs Linux 6.2 or later with Landlock", cure: "Use such a kernel" };
  return readIfPresent("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")?.trim() === "1"
    ? NAMESPACES
    : null;
}
