import { rmSync } from "node:fs";
import { join } from "node:path";
import { writePrivate } from "../../store/files.ts";
import { type Adapter, everythingUnder, flag, type LaunchContext, protectedFolder } from "../adapter.ts";
import { COMMAND_MARK, commandPrologue } from "../background/command-end.ts";
import { repositoryInstructions } from "../instructions.ts";
import { promptFolder, promptWithin } from "../long-prompt.ts";
import { claudeSettings } from "../restrictions/claude-settings.ts";
import { deniedReads } from "../restrictions/denied-reads.ts";
import { openedForGit } from "../restrictions/hideable.ts";
import type { Turn } from "../types.ts";
import { gatewayVariables } from "./gateway.ts";
import { watchPlaceholders, watchScrubFiles } from "./placeholders.ts";
import { claudeReader } from "./reader.ts";
import { checkBypass, matchExcluded, requiresSandbox, restrictions } from "./restrictions.ts";
import { type ShellRules, sandboxedShellRules } from "./shell-rules.ts";

/** In characters. A longer message would all but fill the largest context, and Claude Code refuses those. */
const MESSAGE_LIMIT = 3_000_000;

/** A wake-up or a schedule outlasts the turn, and a worktree would take the work out of the job's copy. */
const NEEDS_A_SESSION = [
  "ScheduleWakeup",
  "CronCreate",
  "CronDelete",
  "CronList",
  "EnterWorktree",
  "ExitWorktree",
  "Agent(isolation:worktree)",
  "Agent(isolation:remote)",
];

const HEADLESS = [
  ...["-p", "--output-format", "stream-json", "--input-format", "stream-json", "--verbose"],
  ...["--permission-prompts", "none"],
];

const OWN_TOOLS = ["Bash", "Read", "Edit", "Write", "NotebookEdit", "WebFetch", "WebSearch"];
const NO_BYPASS =
  "Claude Code does not bypass permissions for root, so its own tools are allowed by name; MCP tools and edits to its protected files may be refused.";

export const adapter: Adapter = {
  launch(turn, context) {
    const { sandbox, interactive, commandEnds, emit } = context;
    if (turn.access.level === "all") checkBypass(turn);
    const gateway = gatewayVariables(claudeSettings(turn), turn.access.level === "all");
    const shell = turn.access.level === "default" && sandbox ? sandboxedShellRules(turn.access.run) : null;
    const instructions = [shell?.advice, repositoryInstructions(turn, matchExcluded(turn))]
      .filter(Boolean)
      .join("\n\n");
    const instructionsFile = instructions && join(turn.stateDir, "instructions.md");
    if (instructionsFile) writePrivate(instructionsFile, instructions);
    const content = promptWithin(MESSAGE_LIMIT, turn, emit);
    const clearPlaceholders = shell && watchPlaceholders(turn);
    const scrubFiles = watchScrubFiles(turn);
    // Only its sandbox kills what a command leaves.
    const shellsWait = !!shell && !!commandEnds;
    const prologue = join(turn.stateDir, "prologue.sh");
    writePrivate(prologue, commandPrologue(shellsWait ? commandEnds : undefined));
    return {
      shellsWait,
      args: [
        ...(interactive ? [] : HEADLESS),
        ...["--disallowedTools", NEEDS_A_SESSION.join(",")],
        ...accessFlags(turn, context, shell, gateway),
        ...flag(
          "--allowedTools",
          content === turn.prompt ? null : `Read(/${everythingUnder(promptFolder(turn))})`,
        ),
        ...flag("--append-system-prompt-file", instructionsFile),
        ...flag("--model", turn.model),
        ...flag("--effort", turn.effort),
        ...flag("--json-schema", turn.schema && JSON.stringify(turn.schema)),
        ...flag("--resume", turn.session),
      ],
      onStarted: scrubFiles.mark,
      cleanUp() {
        clearPlaceholders?.();
        scrubFiles.clear();
        rmSync(settingsFile(turn), { force: true });
      },
      stdin: messageLine({ id: turn.promptId, text: content }),
      env: {
        ...gateway,
        CLAUDE_ENV_FILE: prologue,
        // An inherited value of this variable would beat the flag.
        ...(turn.effort && { CLAUDE_CODE_EFFORT_LEVEL: turn.effort }),
      },
    };
  },
  reader: claudeReader,
  commandMark: COMMAND_MARK,
  messageLine,
  checkSettings(where) {
    gatewayVariables(claudeSettings(where));
    deniedReads(where);
  },
  sandboxMissing: /sandbox required but unavailable/i,
  requiresSandbox,
};

/** Sent as plain text, a leading slash would run a command and `@path` would attach a file. */
function messageLine({ id: uuid, text: content }: { id?: string; text: string }): string {
  return `${JSON.stringify({ type: "user", uuid, client_composed: true, message: { role: "user", content } })}\n`;
}

function accessFlags(
  turn: Turn,
  { sandbox, scratch, emit }: LaunchContext,
  shell: ShellRules | null,
  gateway: Record<string, string>,
): string[] {
  const { access, root, cwd } = turn;
  const kept = restrictions(turn, gateway, emit);
  const mode = (name: string, settings: object) => [
    "--permission-mode",
    name,
    "--settings",
    asArgument({ ...kept, ...settings }, turn, Object.keys(gateway).length > 0),
  ];
  if (access.level === "all") {
    const isRoot = process.getuid?.() === 0;
    if (isRoot) emit({ type: "warning", text: NO_BYPASS });
    return mode(isRoot ? "acceptEdits" : "bypassPermissions", {
      sandbox: { enabled: false },
      permissions: { ...kept.permissions, allow: isRoot ? OWN_TOOLS : [] },
    });
  }
  const wholeRoot = { ...kept.permissions, additionalDirectories: cwd === root ? [] : [root] };
  if (access.level === "read-only") {
    return [
      ...["--safe-mode", "--strict-mcp-config", "--tools", "Read,Glob,Grep", "--setting-sources", "user"],
      ...mode("dontAsk", { permissions: wholeRoot }),
    ];
  }

  const checkout = protectedFolder(turn);
  const allowRead = sandbox ? openedForGit(turn, emit) : [];
  const commands = access.run.map((program) => `${program} *`);
  const settings = {
    permissions: {
      ...wholeRoot,
      allow: [...commands.map((command) => `Bash(${command})`), ...(shell?.allow ?? [])],
      ask: [...kept.permissions.ask, ...(shell?.ask ?? [])],
      // A second leading slash makes the path absolute.
      deny: [...kept.permissions.deny, ...(checkout ? [`Edit(/${everythingUnder(checkout)})`] : [])],
    },
    sandbox: {
      ...kept.sandbox,
      enabled: sandbox,
      failIfUnavailable: sandbox,
      autoAllowBashIfSandboxed: sandbox,
      allowUnsandboxedCommands: false,
      excludedCommands: commands,
      filesystem: {
        ...kept.sandbox.filesystem,
        denyRead: [...kept.sandbox.filesystem.denyRead, ...(turn.gitHeads ?? [])],
        allowWrite: scratch ? [scratch] : [],
        ...(allowRead.length > 0 && { allowRead }),
      },
    },
  };
  return ["--setting-sources", "user", ...mode("acceptEdits", settings)];
}

/** One argument cannot pass 128 KB, and any user can read it. So long rules and keys go in a file. */
function asArgument(settings: object, turn: Turn, isPrivate: boolean): string {
  const json = JSON.stringify(settings);
  if (!isPrivate && Buffer.byteLength(json) < 100_000) return json;
  writePrivate(settingsFile(turn), json);
  return settingsFile(turn);
}

const settingsFile = ({ stateDir }: Turn): string => join(stateDir, "settings.json");
