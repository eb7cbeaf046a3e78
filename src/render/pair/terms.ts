// What the user is asked to agree to, before a pairing sends anything.
import { AGENTS } from "../../agents/registry.ts";
import type { AgentName } from "../../agents/types.ts";
import { opensFiles } from "../../features/ask/briefing.ts";
import type { Terms } from "../../features/pair/consent.ts";
import { MARKER } from "../../features/pair/continuous/state.ts";
import { labelled } from "../../text/layout.ts";
import { showPath } from "../../text/printable.ts";
import { SIZE_LIMIT_KB } from "../../verify/sending/left-out.ts";
import { word } from "../advice.ts";

export function termsText(terms: Terms): string {
  const { route } = terms;
  const { agent, model } = route.worker;
  const { label } = AGENTS[agent];
  const unnamed = `not named; ${label} chooses`;
  const { files, include, sent } = scopeInWords(terms);
  return labelled({
    Route: `${label} (${route.harness}), read-only`,
    Model: model ?? unnamed,
    Effort: route.effort ?? unnamed,
    Files: files,
    Include: include,
    Quota: whoPays(agent, terms.account),
    Sent: `${sent} Untracked ignored files, likely secrets and attached files beyond ${SIZE_LIMIT_KB} KB a turn are left out. A large change takes several turns.`,
    "Can read": opensFiles(route)
      ? `Any file that your account can read, git history and secrets included, since ${label} is not confined. It starts in a copy of the repository without untracked ignored files or files named like secrets.`
      : "Only what is sent. It has no tools, and xAI is asked not to store the response.",
  });
}

function scopeInWords({ route, scope }: Terms): Record<"files" | "include" | "sent", string> {
  const { include } = scope;
  if (scope.continuous) {
    const except = ["lock files", "build output", "binaries", ...scope.ignore].join(", ");
    return {
      files: `Every file that changes from now on, whoever edits it, except ${except}`,
      include: `${include.join(", ") || "the whole repository"} (set in ${MARKER})`,
      sent: `After each burst of edits, until \`${word({ op: "pair off" })}\` and without asking again: the diff, ${opensFiles(route) ? "" : "the changed files, "}earlier findings and the text of ${MARKER}.`,
    };
  }
  const list = (paths: string[]): string => paths.map(showPath).join(", ") || "none";
  const named = scope.files.length + include.length > 0;
  return {
    files: [list(scope.files), ...scope.notes].join("\n"),
    include:
      list(include) + (include.length > 0 && !opensFiles(route) ? " (their files are sent whole)" : ""),
    sent: `Your messages and the files they attach, the uncommitted changes ${named ? "in the paths above" : "in this repository"}, and with each follow-up what changed ${include.length > 0 ? "there" : "in the repository"} since.`,
  };
}

export function whoPays(agent: AgentName, { billing, signedIn, missingKey }: Terms["account"]): string {
  const { label, signIn } = AGENTS[agent];
  if (missingKey) return `Your own provider, once ${missingKey} is set`;
  if (signedIn === false) return `Your account, once ${label} is signed in: ${signIn}`;
  if (billing === "api_key") return `Your API key for ${label}, billed by use`;
  return billing === "subscription"
    ? `Your subscription for ${label}`
    : `The account or provider that your ${label} is set up with`;
}
