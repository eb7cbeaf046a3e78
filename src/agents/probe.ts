import { join } from "node:path";
import { readCache, writeCache } from "../store/files.ts";
import { agentEnv } from "./credentials.ts";
import { type Account, type Ask, paidBy, SIGNED_OUT } from "./definition.ts";
import { installedCli } from "./find-cli.ts";
import { AGENTS } from "./registry.ts";
import type { AgentName } from "./types.ts";
import { cliVersion } from "./versions.ts";

export interface Probe extends Account {
  /** Null when it is not installed, and for an API. */
  cli: string | null;
  version: string | null;
}

export interface ProbeOptions {
  /** The program, if not the one on PATH. */
  cli?: string | null;
  cacheDir: string;
  /** Ask again, even within the hour. */
  fresh?: boolean;
}

const CACHE_MS = 3_600_000;
const ANSWER_MS = 20_000;

/** Whether an agent is installed and signed in. It calls no model. */
export async function probeAgent(agent: AgentName, options: ProbeOptions): Promise<Probe> {
  const env = agentEnv(agent);
  const { program, variables } = AGENTS[agent];
  const hasKey = !!env[variables.key];
  if (!program) return { cli: null, version: null, ...(hasKey ? paidBy("api_key") : SIGNED_OUT) };
  const cli = installedCli(agent, options.cli);
  if (!cli) return { cli, version: null, ...SIGNED_OUT };

  const cache = join(options.cacheDir, `probe-${agent}-${Bun.hash(`${cli}:${hasKey}`).toString(36)}`);
  const known = options.fresh ? null : readCache<{ at: number; probe?: Probe }>(cache, JSON.parse);
  // Someone who was told to sign in may just have done so.
  if (known?.probe?.signedIn && Date.now() - known.at < CACHE_MS) return known.probe;

  const [version, account] = await Promise.all([
    cliVersion(cli, { cacheDir: options.cacheDir, env, fresh: options.fresh }),
    program.probe(asker(cli, env), hasKey),
  ]);
  const probe = { cli, version, ...account };
  writeCache(cache, JSON.stringify({ at: Date.now(), probe }));
  return probe;
}

export function asker(cli: string, env: Record<string, string>): Ask {
  return async (...args) => {
    // Outside the project, so that nothing in it is loaded.
    const child = Bun.spawn([cli, ...args], {
      cwd: "/",
      env,
      stderr: "pipe",
      timeout: ANSWER_MS,
      killSignal: "SIGKILL",
    });
    const printed = Promise.all([child.stdout.text(), child.stderr.text()]);
    const ok = (await child.exited) === 0;
    return { ok, text: child.signalCode ? "" : Bun.stripANSI((await printed).join("\n")) };
  };
}
