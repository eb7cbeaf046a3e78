// GitHub's own program holds the user's login, and knows which remote is the project's.
import { ClaudorError } from "../errors.ts";
import { childEnv } from "../process/child-env.ts";
import { oneLine } from "../text/printable.ts";

/** `gh help exit-codes` */
const SIGNED_OUT = 4;

export function requireGh(): string {
  const executable = Bun.which("gh");
  if (executable) return executable;
  throw new ClaudorError("gh_missing", "Pull requests need GitHub's `gh`, which is not on PATH.", {
    fix: "Install it from https://cli.github.com, then run `gh auth login`.",
  });
}

/** Runs `gh` in the checkout at `cwd`, and returns what it printed. It never asks a question. */
export async function gh(cwd: string, args: string[], { input = "" } = {}): Promise<string> {
  // With either of these, gh colours and lays out its JSON for a terminal.
  const { GH_FORCE_TTY, CLICOLOR_FORCE, ...env } = childEnv();
  const child = Bun.spawn([requireGh(), ...args], {
    cwd,
    env: { ...env, GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1" },
    stdin: input ? Buffer.from(input) : "ignore",
    stdout: "pipe",
    stderr: "pipe",
  });
  const [output, complaint, code] = await Promise.all([
    child.stdout.text(),
    child.stderr.text(),
    child.exited,
  ]);
  if (code === 0) return output;
  if (code === SIGNED_OUT)
    throw new ClaudorError("gh_signed_out", "gh is not signed in.", { fix: "gh auth login" });
  const said = oneLine(complaint, 500) || (child.signalCode ?? `exit code ${code}`);
  throw new ClaudorError("gh", `gh ${args.slice(0, 2).join(" ")} failed: ${said}`, {
    fix: "Fix what gh reports, then try again.",
  });
}
