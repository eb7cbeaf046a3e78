import { ClaudorError } from "../errors.ts";
import { childEnv } from "../process/child-env.ts";
import { printable } from "../text/printable.ts";

export interface AsUserOptions {
  input?: string;
  env?: Record<string, string>;
  /** Exit codes other than 0 that are answers rather than failures. */
  accept?: number[];
  /** The error to throw, from the end of what git printed. */
  refusal?(said: string): ClaudorError;
}

/**
 * Runs git as the user would, with their hooks, signing and logins, for what is theirs to keep: a commit, a branch,
 * a push. Everything else goes through `git`, which sets all that aside.
 */
export async function gitAsUser(
  cwd: string,
  args: string[],
  { input, env, accept, refusal }: AsUserOptions = {},
): Promise<string> {
  const child = Bun.spawn(["git", ...args], {
    cwd,
    env: { ...childEnv(), PWD: cwd, ...env },
    stdin: input ? Buffer.from(input) : "ignore",
    stdout: "pipe",
    stderr: "pipe",
  });
  const complaint: Uint8Array[] = [];
  const reader = child.stderr.getReader();
  const heard = (async () => {
    for (let { value } = await reader.read(); value; { value } = await reader.read()) complaint.push(value);
  })();
  const [output, code] = await Promise.all([child.stdout.text(), child.exited]);
  // A hook may leave a process behind that holds the pipe, and git does not wait for that either.
  const patience = setTimeout(() => reader.cancel(), 200);
  await heard.finally(() => clearTimeout(patience));
  if (code === 0 || accept?.includes(code)) return output.replace(/\n$/, "");
  const said =
    printable(Buffer.concat(complaint).toString()).trim().slice(-2000) ||
    (child.signalCode ? `stopped by ${child.signalCode}` : `exit code ${code}`);
  throw (
    (child.signalCode ? undefined : refusal?.(said)) ??
    new ClaudorError("git", `git ${args[0]} failed: ${said}`, {
      fix: "Fix what git reports, then try again.",
    })
  );
}

/** Null if it is not set. */
export async function userSetting(cwd: string, key: string, ...flags: string[]): Promise<string | null> {
  return (await gitAsUser(cwd, ["config", ...flags, "--get", key], { accept: [1] })) || null;
}
