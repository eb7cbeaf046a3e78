// Which of Claude Code's settings a turn goes without. A key that is in no list here is named, so a new one is never lost in silence.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type ClaudeSettings, guardHooks } from "../restrictions/claude-settings.ts";
import { keysSet, otherKeys, words } from "../restrictions/project-files.ts";
import type { Turn } from "../types.ts";
import { ROUTING_VARIABLE } from "./gateway.ts";

/** Passed on as rules, or decided by the job's access. */
const SETTLED =
  words(`deniedMcpServers disabledMcpjsonServers permissions.deny permissions.ask permissions.defaultMode
  permissions.denyInsteadOfPrompting sandbox.enabled sandbox.failIfUnavailable sandbox.autoAllowBashIfSandboxed
  sandbox.allowUnsandboxedCommands sandbox.filesystem.denyRead sandbox.filesystem.denyWrite sandbox.filesystem.deny
  sandbox.filesystem.ask sandbox.network.deniedDomains sandbox.network.deny sandbox.network.ask
  sandbox.credentials.files sandbox.credentials.envVars`);

/** The looks and habits of a session, and what a job is documented to go without. */
const HARMLESS =
  words(`$schema additionalMarketplaces advisorModel askUserQuestionTimeout attribution autoCompactWindow
  autoMode autoScrollEnabled autoUpdatesChannel bashEditDiffEnabled bashOutputMaxChars cleanupPeriodDays
  companyAnnouncements daemonColdStart defaultShell defaultView dialogExpiry disableDeepLinkRegistration editorMode
  effortLevel emojiCompletionEnabled enableAllProjectMcpServers enabledMcpjsonServers extraKnownMarketplaces
  fallbackModel feedbackDrafts feedbackSurveyRate fileSuggestion footerLinksRegexes hooks idleCompaction
  keybindingFlavor language maxProseWidth minimumVersion model modelPicker outputStyle plansDirectory
  precomputeCompactionEnabled preferredNotifChannel prefersReducedMotion promptCacheTtl promptSuggestionEnabled
  prUrlTemplate remote respectGitignore respondToBashCommands showClearContextOnPlanAccept showMessageTimestamps
  showThinkingSummaries showTurnDuration skillListingBudgetFraction skillListingMaxDescChars skipAutoPermissionPrompt
  skipDangerousModePermissionPrompt spellcheck spinnerTipsEnabled spinnerTipsOverride spinnerVerbs sshConfigs statusLine
  subagentPromptCacheTtl subagentStatusLine syntaxHighlightingDisabled taskOutputMaxChars teammateMode
  terminalProgressBarEnabled terminalTitleFromRename theme timeFormat timeZone tui useAutoModeDuringPlan verbose viewMode
  vimInsertModeRemaps voice voiceEnabled wheelScrollAccelerationEnabled worktree sandbox.ignoreViolations
  env.BASH_DEFAULT_TIMEOUT_MS env.BASH_MAX_TIMEOUT_MS env.BASH_MAX_OUTPUT_LENGTH env.MCP_TIMEOUT env.MCP_TOOL_TIMEOUT`);

/** Nothing to a reviewer, which has no command, hook or MCP server. Nor are they missed when empty. */
const FOR_WRITERS = words(`permissions.allow permissions.additionalDirectories hooks.PermissionRequest
  sandbox.excludedCommands sandbox.filesystem.allowWrite sandbox.filesystem.allowRead sandbox.network.allowedDomains`);

/** `carried` has the dotted keys that the turn gets in some other way. */
export function leftOut(
  file: ClaudeSettings,
  carried: string[],
  inForce: Record<string, unknown>,
  turn: Turn,
): string[] {
  const { settings, name, isUsers } = file;
  const { level } = turn.access;
  // The user's file is loaded, but a reviewer runs no hook.
  if (isUsers) return level === "read-only" ? guardHooks(file, turn) : overruled(file, turn);
  if (level === "all" && existsSync(join(turn.root, name))) return overruled(file, turn);
  const sameOrIdle = Object.entries(settings.env ?? {})
    .filter(
      ([variable, value]) =>
        `${value}` === `${inForce[variable]}` ||
        (level === "read-only" && !ROUTING_VARIABLE.test(variable) && !variable.includes("CLAUDE")),
    )
    .map(([variable]) => `env.${variable}`);
  const known = [...carried, ...sameOrIdle, ...SETTLED, ...HARMLESS, ...FOR_WRITERS];
  return [
    ...overruled(file, turn),
    ...guardHooks(file, turn),
    ...(level === "read-only"
      ? otherKeys(settings, [...known, "sandbox", "allowedMcpServers", "pluginConfigs"])
      : [...otherKeys(settings, known), ...keysSet(settings, FOR_WRITERS)]),
  ];
}

/** What the job's access outranks, whichever file it is in. */
function overruled({ settings: { permissions, sandbox } }: ClaudeSettings, { access }: Turn): string[] {
  if (access.level === "read-only") return [];
  return [
    ...(/^(plan|dontAsk)$/.test(`${permissions?.defaultMode}`) ? ["permissions.defaultMode"] : []),
    ...(sandbox?.autoAllowBashIfSandboxed === false ? ["sandbox.autoAllowBashIfSandboxed"] : []),
    ...(access.level === "all" && sandbox?.failIfUnavailable === true ? ["sandbox.failIfUnavailable"] : []),
  ];
}
