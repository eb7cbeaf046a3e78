// Which hooks can stop what a turn does. Claude Code and Codex write theirs alike.
import * as z from "zod/mini";
import { maybe, text } from "../reading.ts";
import { words } from "./project-files.ts";

const Groups = z.array(z.object({ matcher: text, hooks: maybe(z.array(z.object({ command: text }))) }));

/** These only watch, or answer a prompt that no turn shows. An event that is not known may block. */
const HARMLESS_EVENTS =
  words(`SessionStart SessionEnd Setup Notification SubagentStart StopFailure PostCompact InstructionsLoaded
  CwdChanged FileChanged WorktreeCreate WorktreeRemove PermissionRequest PermissionDenied`);

const OURS = /(^|\/)claudor['"]?( hook\b[^;&|]*)?$/;
const LAUNCHER = /^((xargs|npx|bunx|uvx|uv|poetry|npm|pnpm|yarn|bun|run|exec|-\S+|\{\}) +)*(\S*\/)?/;
const FORMATTER =
  /^(prettier|black|isort|gofmt|goimports|rustfmt|clang-format|shfmt|((biome|ruff|cargo|go|deno|dprint) )?(format|fmt))( |$)/;

function onlyFormats(command: string): boolean {
  const steps = command.split(/&&|[|;\n]/).map((step) => step.trim().replace(LAUNCHER, ""));
  return (
    !/--check/.test(command) &&
    steps.some((step) => FORMATTER.test(step)) &&
    steps.every((step) => FORMATTER.test(step) || /^(jq .*|true|exit 0|)$/.test(step))
  );
}

/** The events, as `hooks.EVENT`, with a hook that is neither claudor's own nor plainly a formatter. */
export function guardEvents(hooks: unknown, reachesTurn = (_matcher?: string): boolean => true): string[] {
  const isHarmless = ({ command = "" }: { command?: string }): boolean =>
    OURS.test(command) || onlyFormats(command);
  return Object.entries(Object(hooks))
    .filter(
      ([event, groups]) =>
        !HARMLESS_EVENTS.includes(event) &&
        Groups.safeParse(groups).data?.some(
          (group) => reachesTurn(group.matcher) && !group.hooks?.every(isHarmless),
        ),
    )
    .map(([event]) => `hooks.${event}`);
}
