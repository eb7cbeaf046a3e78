import { findCli } from "../../agents/find-cli.ts";
import { probeAgent } from "../../agents/probe.ts";
import { AGENTS } from "../../agents/registry.ts";
import type { AgentName } from "../../agents/types.ts";
import { refuseOldAgent } from "../../agents/versions.ts";
import type { Settings } from "../../config/settings.ts";
import { findRoot } from "../../git/find-root.ts";
import { cacheFolder } from "../../store/paths.ts";
import type { Check } from "./check.ts";
import { checkSandbox } from "./sandbox.ts";

const BILLED = {
  api_key: "an API key is billed",
  subscription: "your subscription is billed",
  provider: "your own provider is billed",
};

export async function checkAgent(agent: AgentName, settings: Settings | null, cwd: string): Promise<Check[]> {
  const { install, signIn, program } = AGENTS[agent];
  const chosen = settings?.find(`${agent}.bin`)?.value;
  const { cli, version, signedIn, billing, missingKey } = await probeAgent(agent, {
    // A program that the user chose and that is missing is an error, unlike one that was never installed.
    cli: chosen && findCli(agent, chosen),
    cacheDir: cacheFolder(),
    fresh: true,
  });
  const name = agent;
  refuseOldAgent(agent, cli, cacheFolder());
  if (!cli && !signedIn)
    return [{ name, status: "info", detail: program ? "not installed" : "no API key", fix: install }];
  const adapter = await AGENTS[agent].load();
  if (typeof adapter !== "function") adapter.checkSettings({ protect: null, root: findRoot(cwd).root, cwd });
  const found = cli ? `${cli} (${version ?? "version unknown"}), ` : "";
  const unset = missingKey
    ? { message: `your provider's key ${missingKey} is not set`, fix: `Export ${missingKey}.` }
    : null;
  const reason = unset ?? (signedIn === false ? program?.hiddenLogin?.() : null);
  const account: Check = billing
    ? { name, status: "ok", detail: `${found}signed in, ${BILLED[billing]}` }
    : {
        name,
        status: "warning",
        detail: found + (reason?.message ?? (signedIn === false ? "not signed in" : "login unknown")),
        fix: reason?.fix ?? signIn,
      };
  return cli && program ? [account, await checkSandbox(agent, cli, program.sandbox)] : [account];
}
