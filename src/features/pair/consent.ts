import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { probeAgent } from "../../agents/probe.ts";
import { AGENTS } from "../../agents/registry.ts";
import { ClaudorError } from "../../errors.ts";
import { labelled } from "../../text/layout.ts";
import { SIZE_LIMIT_KB } from "../../verify/sending/filter.ts";
import { opensFiles } from "../ask/briefing.ts";
import type { Route } from "../ask/kind.ts";

/** Shows the terms, and says whether the user agrees to them. Null means that there is nobody to ask. */
export type AskConsent = (terms: string) => boolean | null | Promise<boolean | null>;

export interface Terms {
  route: Route;
  files: string;
  include: string;
  /** What goes into the prompts. */
  sent: string;
}

/** Comes before anything is written or sent, so that a no leaves no trace. */
export async function requireConsent(terms: Terms, askConsent: AskConsent): Promise<void> {
  const consent = await termsText(terms);
  const answer = await askConsent(consent);
  if (answer) return;
  if (answer === false)
    throw new ClaudorError("declined", "Nothing was sent.", { fix: "Run it again if you change your mind." });
  throw new ClaudorError("consent_required", "Nothing was sent: this needs the user's consent.", {
    fix: "Show the user these terms, and repeat with --yes if they agree.",
    extra: { consent },
  });
}

async function termsText({ route, files, include, sent }: Terms): Promise<string> {
  const { agent, model } = route.worker;
  const { label } = AGENTS[agent];
  const unnamed = `not named; ${label} chooses`;
  return labelled({
    Route: `${label} (${route.harness}), read-only`,
    Model: model ?? unnamed,
    Effort: route.effort ?? unnamed,
    Files: files,
    Include: include,
    Quota: await whoPays(route),
    Sent: `${sent} Ignored files, likely secrets and whatever exceeds ${SIZE_LIMIT_KB} KB a turn are left out.`,
    "Can read": opensFiles(route)
      ? `Any file that your account can read, git history and secrets included, since ${label} is not confined. It starts in a copy of the repository without untracked ignored files or files named like secrets.`
      : "Only what is sent. It has no tools, and xAI is asked not to store the response.",
  });
}

async function whoPays({ worker: { agent, cli } }: Route): Promise<string> {
  // A remembered answer could be out of date, and would be a trace.
  using cache = mkdtempDisposableSync(join(tmpdir(), "claudor-probe-"));
  const { billing, signedIn } = await probeAgent(agent, { cli, cacheDir: cache.path });
  const { label, signIn } = AGENTS[agent];
  if (signedIn === false) return `Your account, once ${label} is signed in: ${signIn}`;
  if (billing === "api_key") return `Your API key for ${label}, billed by use`;
  return billing === "subscription"
    ? `Your subscription for ${label}`
    : `The account or provider that your ${label} is set up with`;
}
