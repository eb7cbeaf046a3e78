import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { probeAgent } from "../../agents/probe.ts";
import { ClaudorError } from "../../errors.ts";
import type { Route } from "../ask/kind.ts";

/** Shows the terms in words, and says whether the user agrees to them. Null means that there is nobody to ask. */
export type AskConsent = (terms: Terms) => Promise<{ shown: string; agreed: boolean | null }>;

export interface Terms {
  route: Route;
  scope:
    | { continuous: true; include: string[]; ignore: string[] }
    | { continuous: false; include: string[]; files: string[]; notes: string[] };
  account: Awaited<ReturnType<typeof probeAgent>>;
}

/** Comes before anything is written or sent, so that a no leaves no trace. */
export async function requireConsent(
  route: Route,
  scope: Terms["scope"],
  askConsent: AskConsent,
): Promise<void> {
  const { shown, agreed } = await askConsent({ route, scope, account: await accountOf(route) });
  if (agreed) return;
  if (agreed === false)
    throw new ClaudorError("declined", "Nothing was sent.", { fix: "Run it again if you change your mind." });
  throw new ClaudorError("consent_required", "Nothing was sent: this needs the user's consent.", {
    fix: "Show the user these terms, and repeat with --yes if they agree.",
    extra: { consent: shown },
  });
}

async function accountOf({ worker: { agent, cli } }: Route): Promise<Terms["account"]> {
  // A remembered answer could be out of date, and would be a trace.
  using cache = mkdtempDisposableSync(join(tmpdir(), "claudor-probe-"));
  return await probeAgent(agent, { cli, cacheDir: cache.path });
}
