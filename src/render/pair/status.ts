import { advice } from "../../advice.ts";
import type { Controlled } from "../../features/pair/continuous/controls.ts";
import { MARKER, type PastReview, type TrackedFinding } from "../../features/pair/continuous/state.ts";
import type { PairSettings, PairStatus } from "../../features/pair/continuous/status.ts";
import type { TurnedOff } from "../../features/pair/continuous/switch.ts";
import { plural } from "../../text/count.ts";
import { formatDuration } from "../../text/duration.ts";
import { indent, labelled, lines, table } from "../../text/layout.ts";
import { oneLine, printable } from "../../text/printable.ts";
import { paragraphs } from "../../verify/review/prompts.ts";
import { word } from "../advice.ts";
import { usageSummary } from "../job/facts.ts";
import { findingText } from "../review.ts";

const NO_HOOKS = advice`claudor's hooks have not run in Claude Code yet, and without them no edit is noticed. Run \`${{ op: "setup" }}\`, then restart Claude Code.`;

export function statusText(status: PairStatus): string {
  const { state, why, paused_until, settings, findings, acknowledged, recent_reviews, on_demand } = status;
  const section = (heading: string, rows: string[]): string | false =>
    rows.length > 0 && `${heading}:\n${indent(lines(...rows))}`;
  const pairings = on_demand.map(({ id, agent, model, state, turns }) => [
    id,
    `${agent} ${model}`,
    plural(turns, "turn"),
    state,
  ]);
  return paragraphs(
    lines(
      `Continuous pairing: ${state}${paused_until ? ` until ${paused_until}` : ""}`,
      printable(word(why)),
    ),
    settings && !status.hooks_seen && word(NO_HOOKS),
    settings && settingsText(settings, status),
    section("Open findings", findings.map(openText)) || (settings && "No open findings."),
    section(
      "Acknowledged",
      acknowledged.slice(-5).map(({ id, acknowledged }) => `${id}: ${acknowledged}`),
    ),
    section("Recent reviews", recent_reviews.slice(0, 5).map(pastText)),
    pairings.length > 0 && section("Open on-demand pairings", [table(pairings)]),
  );
}

export function turnedOffText({ was_on, marker_kept }: TurnedOff): string {
  return lines(
    was_on ? "Continuous pairing is off." : "Continuous pairing was already off.",
    marker_kept && `${MARKER} holds your text, so it stays. Alone, it sends nothing.`,
  );
}

export function controlledText(done: Controlled): string {
  return lines(
    done.did === "pause" &&
      `Paused${done.until ? ` until ${done.until}` : ""}. Edits made meanwhile are reviewed afterwards.`,
    done.did === "resume" && "Resumed. Whatever is not reviewed yet goes into the next review.",
    done.did === "ack" && `Acknowledged ${done.id}.`,
    done.host === "cursor" &&
      "That is for Claude Code's continuous pairing. Pause, resume and ack do not control an on-demand pairing.",
  );
}

function settingsText(settings: PairSettings, { reviews, usage }: PairStatus): string {
  const { agent, harness, requested_model, effort, quiet_ms, max_wait_ms } = settings;
  return labelled({
    Reviewer: `${agent} (${harness}), model ${requested_model ?? "default"}, effort ${effort ?? "default"}`,
    Timing: `after a quiet ${formatDuration(quiet_ms)}, ${formatDuration(max_wait_ms)} at most`,
    Gate: settings.gate ? "on" : "off",
    Include: printable(settings.include.join(", ")) || "everything",
    Ignore: printable(settings.ignore.join(", ")),
    Usage: plural(reviews, "review") + (reviews > 0 ? `, ${usageSummary(usage)}` : ""),
  });
}

function openText(finding: TrackedFinding): string {
  return lines(findingText(finding), finding.stale && indent("Its file has changed; it awaits a recheck."));
}

function pastText({ job, at, files, verdict, error, warnings }: PastReview): string {
  const outcome = error ? `failed (${error.code})` : (verdict ?? "nothing to send");
  const age = formatDuration(Date.now() - Date.parse(at));
  return lines(
    [job, `${age} ago`, job && plural(files, "file"), outcome].filter(Boolean).join("  "),
    ...warnings.map((warning) => indent(oneLine(warning))),
  );
}
