// In its sandbox, Claude Code still wants approval for a command that it cannot analyse, such as `source` or a
// loop. Allowing Bash as a whole ends that, but would also approve whatever is excluded from the sandbox.
import { globSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { readIfPresent } from "../../store/files.ts";
import { claudeHome, managedFiles } from "./definition.ts";

const Rules = z.optional(z.array(z.string()));
const Settings = z.object({
  permissions: z.optional(z.object({ allow: Rules })),
  sandbox: z.optional(z.object({ excludedCommands: Rules })),
});

export interface ShellRules {
  allow: string[];
  /** Nobody is there to ask, so these are refused. */
  ask: string[];
  /** For the agent, where some commands are still refused. */
  advice: string | null;
}

const ADVICE =
  "If a shell command is refused for want of approval, as `source` and loops can be, run it as `bash -c '…'`. That runs inside the sandbox, where it needs none.";
const NO_RULES: ShellRules = { allow: [], ask: [], advice: ADVICE };

/** The rules that approve every sandboxed command and no other. `run` is what --allow-run lets out. */
export function sandboxedShellRules(run: string[]): ShellRules {
  const user = readSettings(join(claudeHome(), "settings.json"));
  // Some versions run a whole command line outside when one part is excluded, so no approved part may be.
  if (!user || run.length > 0 || mayBeManaged()) return NO_RULES;

  const ask: string[] = [];
  for (const pattern of user.sandbox?.excludedCommands ?? []) {
    const [, command, program] = pattern.match(/^(([\w./-]+)(?: [\w./-]+)*)(?::\*| \*)?$/) ?? [];
    // A rule to ask would overrule what the user allows, and the git commands that Claude Code allows itself.
    const allowed = program === "git" || user.permissions?.allow?.some((rule) => mayAllow(rule, program));
    if (!command || allowed) return NO_RULES;
    ask.push(`Bash(${command})`, `Bash(${command} *)`);
  }
  return { allow: ["Bash"], ask, advice: ask.length > 0 ? ADVICE : null };
}

function mayAllow(rule: string, program = ""): boolean {
  const start = rule.match(/^Bash(?:$|\(([^ :*)]*))/);
  return start !== null && program.startsWith(start[1] ?? "");
}

/** Null when the file cannot be understood. */
function readSettings(path: string): z.infer<typeof Settings> | null {
  try {
    return Settings.parse(Bun.JSONC.parse(readIfPresent(path)?.trim() || "{}"));
  } catch {
    return null;
  }
}

/** An administrator's settings outrank ours, and can exclude commands or turn the sandbox off. */
function mayBeManaged(): boolean {
  return (
    managedFiles()
      .map(readSettings)
      .some((settings) => settings === null || settings.sandbox !== undefined) ||
    globSync("/Library/Managed Preferences/{,*/}com.anthropic.claudecode.plist").length > 0
  );
}
