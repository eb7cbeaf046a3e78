import { type Advice, advice, option, TRY_AGAIN } from "../advice.ts";
import { ClaudorError, type Failure, fixed } from "../errors.ts";
import { oneLine, printable } from "../text/printable.ts";
import { AGENTS } from "./registry.ts";
import { resetTime } from "./reset-time.ts";
import type { AgentName, Turn } from "./types.ts";

// The first match wins: a quota error may mention a model, and comes with status 403 or 429.
const SIGNS = [
  ["agent_config", /^Error loading (config\.toml|configuration)\b/m],
  ["cli_version", /^error: (unknown option|unexpected argument)/im],
  ["policy", /administrator has disabled|cannot be used with root|disabled by (your |managed )?polic/i],
  ["access_fixed", /cannot resume this session under sandbox profile/],
  [
    "too_long",
    /(Prompt|Input) is too long|exceeds? (the )?(maximum length|context (window|limit|size))|maximum (prompt|context) length|context_length_exceeded|ran out of room in the model.s context|Request too large \(max/i,
  ],
  ["trust", /Workspace Trust Required|not inside a trusted directory/i],
  ["session_lost", /no rollout found|No conversation found|session\b.{0,60}\bnot found/i],
  ["quota", /hit your usage limit.*try again/i],
  // No wait helps with these.
  [
    "plan",
    /not included in your \w+ usage|Named models unavailable|unpaid invoice|Quota exceeded|credit balance|seat type doesn.t include|usage allocation has been disabled|upgrade to Plus|insufficient[ _](credits?|balance|funds|quota)|requires more credits|exceeded your current quota|Payment Required|(API Error|status|HTTP):? 402\b|doesn.t have any credits|disabled organization|organization has been disabled/i,
  ],
  [
    "quota",
    /hit your (?!rate)[\w -]*(limit|cap)|out of (extra )?usage|(usage|weekly|session|\d-hour) limit reached|usage credits? (cap is reached|are capped)|available credits|spend(ing)? limit|reached your [\w -]*usage limits?/i,
  ],
  [
    "auth",
    /Authentication required|API key (provided )?is invalid|(Incorrect|Invalid) (API |x-api-)key|keychain is locked|Not (signed|logged) in|not authenticated|401 Unauthorized|Unauthorized \(401\)|status:? 401|Missing environment variable|security token included|Could not load (the default )?credentials/i,
  ],
  [
    "model",
    /Cannot use this model|unknown model|model_not_found|model\b.{0,80}\b(not found|does not exist|not supported)/i,
  ],
  // Cursor calls these retriable too, but the same request would fail again.
  ["agent_error", /NonRetriableError|RetriableError: \[(invalid_argument|permission_denied|unimplemented)/],
  ["rate_limit", /Too Many Requests|rate.limit|resource_exhausted|status:? 429/i],
  [
    "server",
    /RetriableError|status:? 5\d\d|overloaded|high demand|Internal Server Error|stream (disconnected|closed)|error sending request|Connection (error|failed)|ECONNRESET|ETIMEDOUT/i,
  ],
] as const;

const CLOUD_CREDENTIALS = /security token included|ExpiredToken|Could not load (the default )?credentials/i;

export type FailureCode =
  (typeof SIGNS)[number][0] | "crash" | "no_result" | "agent_error" | "refused" | "halted" | "aborted";

export function failure(agent: AgentName, code: FailureCode, detail: string): Failure {
  const { label, signIn, listModels, install } = AGENTS[agent];
  const [what, fix] = (
    {
      auth: ["is not signed in", credentialFix(detail) ?? signIn],
      quota: ["is out of quota", advice`Wait for the quota to come back, then: ${TRY_AGAIN}`],
      plan: [
        "was refused by its plan or billing",
        /only use Auto|Named models/i.test(detail)
          ? advice`This plan has only the model auto: use ${option("model", "auto")}, or run ${{ op: "config", key: `${agent}.model`, value: "auto" }}`
          : advice`Waiting does not help. Check the account's plan and billing, or use another ${option("model")} or ${option("agent")}`,
      ],
      model: ["cannot use this model", listModels],
      trust: [
        "does not trust this folder",
        advice`Open ${label} in this folder once and trust it, then: ${TRY_AGAIN}`,
      ],
      policy: ["is not allowed to do this", advice`Ask for less access, or use another ${option("agent")}`],
      cli_version: ["does not accept claudor's flags", `Update it: ${install}`],
      session_lost: [
        "no longer has this conversation",
        advice`Start a new job; \`${{ op: "diff", job: null }}\` shows the work so far`,
      ],
      rate_limit: ["is being rate limited", TRY_AGAIN],
      server: ["could not get an answer from its server", TRY_AGAIN],
      crash: ["crashed", TRY_AGAIN],
      no_result: ["ended without a result", TRY_AGAIN],
      agent_error: ["failed", { op: "logs", job: null }],
      refused: [
        "stopped at a tool call that it may not make",
        { again: { example: "That call was refused. Go on without it." } },
      ],
      halted: [
        "was stopped by a hook",
        advice`See to what the hook asks, or change the hook, then: ${TRY_AGAIN}`,
      ],
      agent_config: ["cannot use its settings", advice`Correct them as it says, then: ${TRY_AGAIN}`],
      access_fixed: [
        "cannot change a conversation's access",
        "Resume with the access it began with, or start a new job",
      ],
      too_long: [
        "cannot take in this much text",
        "Start a new job with a shorter task that names files instead of quoting them",
      ],
      aborted: ["was stopped", TRY_AGAIN],
    } satisfies Record<FailureCode, [string, Advice]>
  )[code];
  const said = oneLine(detail, 500);
  const resets = code === "quota" && resetTime(said);
  return {
    code,
    message: said ? `${label} ${what}: ${said}` : `${label} ${what}.`,
    ...fixed(fix),
    ...(resets && { resets_at: resets }),
  };
}

/** For credentials that no login replaces. */
function credentialFix(detail: string): Advice | undefined {
  if (CLOUD_CREDENTIALS.test(detail)) return advice`Renew your cloud's credentials, then: ${TRY_AGAIN}`;
  if (/external API key/.test(detail))
    return advice`Replace the key that its settings or apiKeyHelper give, then: ${TRY_AGAIN}`;
  return undefined;
}

/** Whether a failure to sign in says that something other than a key was used. */
export function blamesNoKey(message: string): boolean {
  return /OAuth token|Not logged in/i.test(message) || CLOUD_CREDENTIALS.test(message);
}

/** Names the failure that an agent's own words describe, quoting from the line that says so. */
export function classify(agent: AgentName, words: string, otherwise: FailureCode): Failure {
  const text = printable(words);
  for (const [code, sign] of SIGNS) {
    const at = text.search(sign);
    if (at >= 0) return failure(agent, code, text.slice(Math.max(text.lastIndexOf("\n", at), at - 200, 0)));
  }
  return failure(agent, otherwise, text.trim().slice(-400));
}

/** A failure to sign in, reworded for an agent that takes its key from a variable, where no login would help. */
export function keyFailure({ message }: Failure, variable: string): Failure {
  return {
    code: "auth",
    message: message.replace("is not signed in", "has no valid key"),
    ...fixed(advice`Export ${printable(variable)} with a valid key, then: ${TRY_AGAIN}`),
  };
}

export function lostSession({ agent, session, cwd }: Turn): ClaudorError {
  return ClaudorError.from(failure(agent, "session_lost", `${session} is not stored for ${cwd}.`));
}

/** Whether another attempt might get past it. */
export function isRetryable({ code }: Failure): boolean {
  return ["crash", "no_result", "server", "rate_limit"].includes(code);
}

/** Whether no retry helps until the user's quota or plan changes. */
export function isOutOfUsage(code: string | null | undefined): boolean {
  return code === "quota" || code === "plan";
}
