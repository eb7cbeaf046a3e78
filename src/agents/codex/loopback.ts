// Codex's sandbox refuses every socket, unless its network goes through its proxy. On Linux each command then
// gets a network of its own with nothing but loopback, and the proxy, with no allowed host, passes nothing on.
import { existsSync, mkdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { agentEnv } from "../credentials.ts";
import type { Turn } from "../types.ts";
import { codexHome } from "./definition.ts";

const OWN_NETWORK = "/proc/self/ns/net";
const TRIAL_LIMIT_MS = 5000;

const LOOPBACK_FLAGS = [
  ...["-c", "features.network_proxy={enabled=true,allow_local_binding=true}"],
  ...["-c", "sandbox_workspace_write.network_access=true"],
];
export const LOOPBACK_PROXY = { enabled: true, allow_local_binding: true };

/**
 * For bash and zsh, before a command. Codex kills a command at any request to its proxy, even a tool's update check
 * or telemetry. With no proxy named, the request only fails, as it does on a closed network.
 */
export const FORGET_PROXY = `unset $(command -p env | command -p sed -nE 's/^([A-Za-z_]*(PROXY|proxy))=.*/\\1/p') CODEX_NETWORK_PROXY_ACTIVE\n`;

/** The commonest such request, for a shell that does not get `FORGET_PROXY`. */
export const NO_UPDATE_CHECK = { "shell_environment_policy.set.npm_config_update_notifier": "false" };

export type Network = "open" | "loopback" | "closed";

/**
 * A writing turn's network. Where the proxy is missing or an administrator turns it off, the
 * loopback flags would open the whole network without a word, so a trial must first show a private one.
 */
export async function networkFor(turn: Turn, userOpensIt: boolean): Promise<Network> {
  if (userOpensIt) return "open";
  const possible = existsSync(OWN_NETWORK) && !isManaged();
  return possible && (await getsOwnNetwork(turn)) ? "loopback" : "closed";
}

/** Such settings can also name hosts for the proxy to allow, and the trial does not sign in to get a workspace's. */
function isManaged(): boolean {
  const system = ["requirements", "managed_config", "config"].map((name) => `/etc/codex/${name}.toml`);
  return [...system, join(codexHome(), "cloud-config-bundle-cache.json")].some(existsSync);
}

async function getsOwnNetwork({ cli, stateDir }: Turn): Promise<boolean> {
  // An empty home, since the turn ignores the user's config too.
  const home = join(stateDir, "network-trial");
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const flags = ["-c", "sandbox_mode=workspace-write", ...LOOPBACK_FLAGS];
  const trial = Bun.spawn([cli as string, "sandbox", ...flags, "--", "readlink", OWN_NETWORK], {
    cwd: home,
    env: { ...agentEnv("codex"), CODEX_HOME: home },
    stderr: "ignore",
    timeout: TRIAL_LIMIT_MS,
    maxBuffer: 4096,
  });
  const network = (await trial.stdout.text()).trim();
  return /^net:\[\d+\]$/.test(network) && network !== readlinkSync(OWN_NETWORK);
}
