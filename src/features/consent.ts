// Asking the user before something of theirs goes to another vendor.
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Probe, probeAgent } from "../agents/probe.ts";
import { ClaudorError } from "../errors.ts";
import type { ResolvedAgent } from "../jobs/job.ts";

/** Shows the terms in words, and says whether the user agrees to them. Null means that there is nobody to ask. */
export type AskConsent<Terms> = (terms: Terms) => Promise<{ shown: string; agreed: boolean | null }>;

export type Account = Probe;

export async function requireConsent<Terms>(
  askConsent: AskConsent<Terms>,
  terms: Terms,
  howToAgree = "Show the user these terms, and repeat with --yes if they agree.",
): Promise<void> {
  const { shown, agreed } = await askConsent(terms);
  if (agreed) return;
  if (agreed === false)
    throw new ClaudorError("declined", "Nothing was sent.", { fix: "Run it again if you change your mind." });
  throw new ClaudorError("consent_required", "Nothing was sent: this needs the user's consent.", {
    fix: howToAgree,
    extra: { consent: shown },
  });
}

export async function accountOf({ agent, cli }: ResolvedAgent): Promise<Account> {
  // A remembered answer could be out of date, and would be a trace.
  using cache = mkdtempDisposableSync(join(tmpdir(), "claudor-probe-"));
  return await probeAgent(agent, { cli, cacheDir: cache.path });
}
