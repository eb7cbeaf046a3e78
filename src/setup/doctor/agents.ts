import { agentEnv } from "../../agents/credentials.ts";
import { findCli } from "../../agents/find-cli.ts";
import { asker, probeAgent } from "../../agents/probe.ts";
import { AGENTS } from "../../agents/registry.ts";
import type { AgentName } from "../../agents/types.ts";
import { refuseAgentVersion } from "../../agents/versions.ts";
import type { Settings } from "../../config/settings.ts";
import { ClaudorError } from "../../errors.ts";
import { findRoot } from "../../git/find-root.ts";
import type { PastJob } from "../../jobs/history.ts";
import { cacheFolder } from "../../store/paths.ts";
import type { Check } from "./check.ts";
import { ago } from "./hosts.ts";
import { checkSandbox } from "./sandbox.ts";

const BILLED = {
  api_key: "an API key is billed",
  subscription: "your subscription is billed",
  provider: "your own provider is billed",
};

/** A program that the user chose and that is missing is an error, unlike one that was never installed. */
export function chosenCli(agent: AgentName, settings: Settings | null): string | null {
  const chosen = settings?.find(`${agent}.bin`)?.value;
  return chosen ? findCli(agent, chosen) : null;
}

export async function checkAgent(
  agent: AgentName,
  settings: Settings | null,
  cwd: string,
  past: PastJob[],
): Promise<Check[]> {
  const { install, signIn, program } = AGENTS[agent];
  const { cli, version, signedIn, billing, missingKey, expired } = await probeAgent(agent, {
    cli: chosenCli(agent, settings),
    cacheDir: cacheFolder(),
    fresh: true,
  });
  const name = agent;
  if (cli) await refuseUnusable(agent, cli, version);
  if (!cli && !signedIn)
    return [{ name, status: "info", detail: program ? "not installed" : "no API key", fix: install }];
  const adapter = await AGENTS[agent].load();
  if (typeof adapter !== "function") adapter.checkSettings({ protect: null, root: findRoot(cwd).root, cwd });
  const found = cli ? `${cli} (${version ?? "version unknown"}), ` : "";
  const unset = missingKey
    ? { message: `your provider's key ${missingKey} is not set`, fix: `Export ${missingKey}.` }
    : null;
  const lapsed = expired ? { message: "its login has expired", fix: signIn } : null;
  const reason = unset ?? lapsed ?? (signedIn === false ? program?.hiddenLogin?.() : null);
  const account: Check = billing
    ? (refusal(agent, billing, found, past) ?? {
        name,
        status: "ok",
        detail: `${found}signed in, ${BILLED[billing]}`,
      })
    : {
        name,
        status: "warning",
        detail: found + (reason?.message ?? (signedIn === false ? "not signed in" : "login unknown")),
        fix: reason?.fix ?? signIn,
      };
  return cli && program ? [account, await checkSandbox(agent, cli, program.sandbox)] : [account];
}

/** A program that cannot start would otherwise pass on the strength of a key. */
async function refuseUnusable(agent: AgentName, cli: string, version: string | null): Promise<void> {
  refuseAgentVersion(agent, cli, version);
  const { label, install, program } = AGENTS[agent];
  const ask = asker(cli, agentEnv(agent));
  const started = version ? null : await ask("--version");
  if (started && !started.ok) {
    const reason = started.text.trim().split("\n")[0] || "it gave no reason";
    throw new ClaudorError("cli_missing", `${cli} does not start: ${reason}`, { fix: install });
  }
  const fault = await program?.settingsFault?.(ask);
  if (fault)
    throw new ClaudorError("agent_config", `${label} refuses its settings: ${fault}`, {
      fix: `Correct that in ${label}'s config.toml`,
    });
}

/** A key or login that was revoked looks good from here. Only a job shows it. */
function refusal(
  agent: AgentName,
  billing: keyof typeof BILLED,
  found: string,
  past: PastJob[],
): Check | null {
  const last = past.find((job) => job.agent === agent && (job.state === "done" || job.error === "auth"));
  if (last?.error !== "auth" || Date.now() - last.ended_at > 86_400_000) return null;
  const [what, renew] =
    billing === "subscription" ? ["login", `Run ${AGENTS[agent].signIn}`] : ["key", "Replace the key"];
  return {
    name: agent,
    status: "warning",
    detail: `${found}has a ${what}, but a job failed to sign in ${ago(last.ended_at)}`,
    fix: `${renew}, unless you have since. The next job that succeeds clears this.`,
  };
}
