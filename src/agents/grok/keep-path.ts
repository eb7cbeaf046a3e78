import { join } from "node:path";
import { writePrivate } from "../../store/files.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import { agentEnv } from "../credentials.ts";
import type { Turn } from "../types.ts";

/**
 * Whatever its settings, Grok puts a login shell's PATH before its own, so the system's Python or Node would
 * beat the project's. These variables make each command's shell put ours first again.
 */
export function keepPath({ variables, stateDir }: Turn): Record<string, string> {
  const { PATH, BASH_ENV } = agentEnv("grok", variables);
  const bash = Bun.which("bash");
  if (!PATH || !bash) return {};
  const script = join(stateDir, "keep-path.sh");
  // Only once, or a script that the command starts would lose the command's own changes to PATH.
  const handOn = BASH_ENV ? `BASH_ENV=${shellQuote(BASH_ENV)}; . "$BASH_ENV"` : "unset BASH_ENV";
  writePrivate(script, `PATH=${shellQuote(PATH)}:$PATH\n${handOn}\n`);
  return { SHELL: bash, GROK_SHELL: bash, BASH_ENV: script };
}
