// What the vendors' programs say when they refuse, and how each is read.
import { expect, test } from "bun:test";
import { classify, isRetryable } from "../../src/agents/failures.ts";
import { resetTime } from "../../src/agents/reset-time.ts";
import { modelSwap } from "../../src/agents/swaps.ts";

const WORDINGS = {
  cursor: {
    "ActionRequiredError: You've hit your usage limit": "quota",
    "ActionRequiredError: You're out of usage": "quota",
    "ActionRequiredError: Weekly usage limit reached. It resets in 5 days.\nError: command failed unexpectedly.":
      "quota",
    "ActionRequiredError: Opus is not included in your weekly usage": "plan",
    "ActionRequiredError: Named models unavailable Free plans can only use Auto.": "plan",
    "ActionRequiredError: You have an unpaid invoice": "plan",
    "NonRetriableError: Provider Error": "agent_error",
    "RetriableError: [unavailable] Error": "server",
  },
  claude: {
    "You've hit your limit · resets 3pm (Europe/London)": "quota",
    "You've hit your monthly spend limit · raise it in the settings": "quota",
    "You've hit your 5-hour limit": "quota",
    "You're out of extra usage": "quota",
    "You're out of usage credits": "quota",
    "Your organization's usage credit cap is reached for this period": "quota",
    "Your seat type doesn't include extra usage": "plan",
    "Your usage allocation has been disabled by your admin": "plan",
    "Credit balance is too low": "plan",
    "API Error: 400 You have reached your specified API usage limits.": "quota",
    "API Error: 400 You have reached your specified workspace API usage limits.": "quota",
    "API Error: 402 Insufficient credits": "plan",
    "Your ANTHROPIC_API_KEY belongs to a disabled organization": "plan",
    "API Error: 400 Input is too long for requested model.": "too_long",
    "API Error: 403 The security token included in the request is expired": "auth",
  },
  codex: {
    "You’ve hit your usage limit. Upgrade to Plus to go on, or try again at 6:00 PM.": "quota",
    "Quota exceeded. Check your plan and billing details.": "plan",
    "exceeded retry limit, last status: 429 Too Many Requests": "rate_limit",
    "unexpected status 402 Payment Required: Add more": "plan",
    "Codex ran out of room in the model's context window.": "too_long",
    "This model's maximum context length is 128000 tokens.": "too_long",
    "Missing environment variable: `WORK_KEY`.": "auth",
    'Error loading config.toml: `wire_api = "chat"` is no longer supported.': "agent_config",
  },
  grok: {
    'Internal error: "Unauthorized (401) from https://api.x.ai/v1/responses': "auth",
    "Your team has used all available credits or reached its monthly spending limit": "quota",
  },
};

for (const [agent, wordings] of Object.entries(WORDINGS)) {
  test.each(Object.entries(wordings))(`${agent}: %s`, (words, code) => {
    const failure = classify(agent, words, "crash");
    expect([failure.code, isRetryable(failure)]).toEqual([code, ["server", "rate_limit"].includes(code)]);
  });
}

test("credentials that no login replaces are not told to log in", () => {
  const fix = (words: string) => classify("claude", words, "crash").fix;
  expect(fix("The security token included in the request is expired")).toContain("cloud's credentials");
  expect(fix("Invalid API key · Fix external API key")).toContain("Replace the key");
});

test("a plan's refusal does not advise waiting, and the Free plan is told to use auto", () => {
  expect(classify("cursor", "Named models unavailable", "crash").fix).toContain("--model auto");
  expect(classify("cursor", "You have an unpaid invoice", "crash").fix).toContain("billing");
});

test.each([
  ["It resets in 5 days.", "2027-01-07T12:00:00.000Z"],
  ["Try again in 2 hours 30 minutes.", "2027-01-02T14:30:00.000Z"],
  ["You've hit your limit · resets 3pm (Europe/Berlin)", "2027-01-02T14:00:00.000Z"],
  ["resets 9:30am (UTC)", "2027-01-03T09:30:00.000Z"],
  ["resets Mon 12:00am (UTC)", "2027-01-04T00:00:00.000Z"],
  ["resets Jan 5, 3pm (America/New_York) · see /usage", "2027-01-05T20:00:00.000Z"],
  ["try again at Jan 3rd, 2027 6:00 PM.", new Date(2027, 0, 3, 18).toISOString()],
  ["Your limits will reset when your monthly cycle ends on 2/1/2027.", new Date(2027, 1, 1).toISOString()],
  ["You will regain access on 2027-02-01 at 00:00 UTC.", "2027-02-01T00:00:00.000Z"],
  ["It resets at the end of the month.", "the end of the month"],
  ["resets 3pm (Nowhere/Land)", "3pm (Nowhere/Land)"],
  ["You're out of usage", undefined],
])("at noon on Saturday, 2 January 2027: %s", (words, expected) => {
  expect(resetTime(words, Date.parse("2027-01-02T12:00:00Z"))).toBe(expected);
});

test.each([
  ["gpt-5.3-codex-high", "Codex 5.3 High", false],
  ["claude-haiku-4-5-20251001", "Haiku 4.5", false],
  ["claude-opus-5-0@20260301", "claude-opus-5", false],
  ["gemini-3.8-flash-preview", "Gemini 3.8 Flash", false],
  ["gpt-5.6-sol-extra-high", "GPT-5.6 Sol Extra High", false],
  ["gpt-5.3-codex", "GPT-5.3", true],
  ["claude-haiku-4-5-20251001", "Haiku 5", true],
])("%s reported as %s is a swap: %p", (requested, observed, swapped) => {
  expect(modelSwap(requested, observed) !== null).toBe(swapped);
});
