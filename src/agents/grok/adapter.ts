import { join } from "node:path";
import { writePrivate } from "../../store/files.ts";
import { isInside } from "../../workspace/paths.ts";
import { type Adapter, everythingUnder, flag, protectedFolder } from "../adapter.ts";
import { waitSeconds } from "../background/watch.ts";
import { variablesNamed } from "../credentials.ts";
import { repositoryInstructions } from "../instructions.ts";
import { borrowedReads, deniedReads, nameOpenGit, nameReadable } from "../restrictions/denied-reads.ts";
import type { Turn } from "../types.ts";
import { CLOSED_ADVICE, closedCheckout } from "./closed-checkout.ts";
import { keepPath } from "./keep-path.ts";
import { PROFILE, putUpProfile } from "./profile.ts";
import { grokReader } from "./reader.ts";
import { sessionFiles } from "./session.ts";
import { putUpSwitches } from "./switched-off.ts";
import { checkGateway, denyRules, keyVariables, requiresSandbox } from "./user-settings.ts";

// Approving everything would also approve MCP tools, and a rule for `sed` would hold where the sandbox failed to apply.
const SHELL_ADVICE =
  'A shell command that sets a variable (`A=1 cmd`, `export`), redirects to a file, or is `sed -i`, `tee`, `cp`, `mv`, `ln`, `rm` or `rmdir` needs approval, which ends your turn, also inside `bash -c`. Use your edit tools, `git mv` and `git rm` where they do. Put such commands in a script otherwise, end it with `rm -- "$0"` so that it deletes itself, and run `bash SCRIPT`.';

/** These outlast the turn. */
const NEEDS_A_SESSION = ["scheduler_create", "scheduler_delete", "scheduler_list", "workflow"];
/** A call that needs approval ends the turn. */
const NEEDS_APPROVAL = ["send_feedback", "image_gen", "image_edit", "image_to_video", "reference_to_video"];
const NOT_OFFERED: Record<Turn["access"]["level"], string[]> = {
  "read-only": ["search_tool", "use_tool"],
  default: [...NEEDS_A_SESSION, ...NEEDS_APPROVAL],
  all: NEEDS_A_SESSION,
};

/** One may leave its work in a worktree in Grok's own folder. Disallowing the tool would stop background commands too. */
const NO_SUBAGENTS = { GROK_SUBAGENTS: "0" };

const BACKGROUND_FLAG = "--background-wait-timeout";

export const adapter: Adapter = {
  launch(turn, { sandbox, interactive, emit }) {
    checkGateway(turn);
    const closed = closedCheckout(turn);
    const unread = [...borrowedReads(turn), ...closed];
    const denied = new Set([...denyRules(turn, emit), ...unread.map((pattern) => `Read(${pattern})`)]);
    const promptFile = join(turn.stateDir, "prompt.txt");
    writePrivate(promptFile, turn.prompt);
    // Grok names its session only at the end, too late to resume one that crashed.
    const session = turn.session ?? crypto.randomUUID();
    const advice = sandbox && turn.access.level === "default" && SHELL_ADVICE;
    const removeSwitches = putUpSwitches(turn, emit);
    const profile = sandbox && turn.access.level === "default" ? putUpProfile(turn, session, emit) : null;
    if (turn.access.level !== "read-only") nameReadable(turn, emit, profile?.covered);
    const isOpen = (head: string): boolean => !profile?.covered.some((path) => isInside(path, head));
    if (turn.access.level === "default" && turn.gitHeads?.some(isOpen)) nameOpenGit(turn, emit);
    return {
      args: [
        "--no-auto-update",
        ...(interactive
          ? []
          : ["--output-format", "streaming-json", "--verbatim", "--prompt-file", promptFile]),
        ...accessFlags(turn, sandbox, profile ? PROFILE : "workspace"),
        ...flag(
          "--disallowed-tools",
          interactive && turn.access.level !== "read-only" ? null : NOT_OFFERED[turn.access.level].join(","),
        ),
        ...[...denied].flatMap((rule) => ["--deny", rule]),
        ...flag(
          "--rules",
          [advice, closed.length > 0 && CLOSED_ADVICE, repositoryInstructions(turn)]
            .filter(Boolean)
            .join("\n\n"),
        ),
        ...flag(BACKGROUND_FLAG, interactive ? null : waitSeconds(turn)),
        ...flag("--model", turn.model),
        ...flag("--effort", turn.effort),
        ...flag("--json-schema", turn.schema && JSON.stringify(turn.schema)),
        ...[turn.session ? "--resume" : "--session-id", session],
      ],
      env: {
        ...variablesNamed(keyVariables()),
        ...accessEnv(turn, sandbox),
        ...keepPath(turn),
        ...(!interactive && NO_SUBAGENTS),
      },
      session,
      onStarted: profile?.remove,
      cleanUp() {
        profile?.remove();
        removeSwitches?.();
      },
    };
  },
  reader: grokReader,
  commandMark: "GROK_AGENT",
  sessionFiles: ({ session }) => sessionFiles(session, "chat_history.jsonl"),
  checkSettings(where) {
    checkGateway(where);
    deniedReads(where);
  },
  keyVariable: ({ model }) =>
    model ? keyVariables(model).find((name) => name !== "XAI_API_KEY") : undefined,
  optionalFlags: [BACKGROUND_FLAG],
  sandboxMissing: /bwrap|bubblewrap/i,
  requiresSandbox,
  needsVersionCheck: true,
};

function accessFlags(turn: Turn, sandbox: boolean, writersProfile: string): string[] {
  const { access, root } = turn;
  if (access.level === "all") return ["--always-approve", "--sandbox", "off"];
  const confined = (profile: string) => [
    "--permission-mode",
    "dontAsk",
    "--sandbox",
    sandbox ? profile : "off",
  ];
  if (access.level === "read-only") {
    return [
      ...confined("read-only"),
      ...["--tools", "read_file,grep,list_dir", "--deny", "MCPTool"],
      ...["--no-subagents", "--disable-web-search"],
    ];
  }
  const checkout = protectedFolder(turn);
  return [
    ...confined(writersProfile),
    ...["--allow", `Edit(${everythingUnder(root)})`],
    ...access.run.flatMap((program) => ["--allow", `Bash(${program})`, "--allow", `Bash(${program} *)`]),
    ...flag("--deny", checkout && `Edit(${everythingUnder(checkout)})`),
  ];
}

function accessEnv({ access }: Turn, sandbox: boolean): Record<string, string> {
  // Grok also loads what is set up for Claude Code and Cursor, which would lead it back into claudor.
  const borrowed = ["HOOKS", "MCPS", ...(access.level === "read-only" ? ["SKILLS", "RULES", "AGENTS"] : [])];
  return {
    ...Object.fromEntries(
      ["CLAUDE", "CURSOR"].flatMap((host) =>
        borrowed.map((what) => [`GROK_${host}_${what}_ENABLED`, "false"]),
      ),
    ),
    GROK_FOLDER_TRUST: access.level === "all" ? "0" : "1",
    GROK_SANDBOX_AUTO_ALLOW_BASH: String(sandbox && access.level === "default"),
  };
}
