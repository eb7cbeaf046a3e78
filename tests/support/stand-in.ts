import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../../src/text/shell-quote.ts";

/** `force` makes a tool step go through although it is denied, as a faulty Cursor would. */
export type ToolStep = { force?: boolean } & (
  | { write: string; content: string }
  | { remove: string }
  | { read: string }
  | { shell: string }
  | { mcp: string }
);

export type Step =
  | ToolStep
  | { say: string }
  /** Silent gates: create a file, or wait until one exists. */
  | { touch: string }
  | { waitFor: string }
  /** Printed on stdout, followed by a newline. */
  | { raw: string }
  /** Runs with no event and no permission check. */
  | { sneak: string };

export interface StandInTurn {
  /** Only for a prompt that contains this. */
  when?: string;
  /** Only for this model id. */
  model?: string;
  /** Never used up. */
  repeat?: boolean;
  /** The display name to report, in place of the requested model's. */
  reportModel?: string;
  steps?: Step[];
  answer?: string;
  /** In Cursor's words; null reports none. The default is 1200 in and 340 out. */
  usage?: Partial<
    Record<"inputTokens" | "outputTokens" | "cacheReadTokens" | "cacheWriteTokens", number>
  > | null;
  /** `auth` and `model` fail before any event; the others, after the steps. */
  fail?: "auth" | "quota" | "model" | "server" | "crash" | "silent-exit";
  /** The exit code after a result. */
  exit?: number;
  /** Stay alive after the result. */
  linger?: boolean;
  ignoreSigterm?: boolean;
}

export interface StandInCall {
  argv: string[];
  cwd: string;
  prompt: string;
  env: Record<string, string>;
  /** cli-config.json as the run found it. */
  config: { approvalMode?: string; permissions: { allow: string[]; deny: string[] }; [key: string]: unknown };
  session: string;
  /** Whether an existing chat was continued. */
  resumed: boolean;
  pid: number;
}

export interface Machine {
  /** Whether Cursor's sandbox is available, so that unlisted commands run. Default true. */
  sandbox?: boolean;
  /** Default true. The login is kept under `home`, so a run with another HOME has none. */
  signedIn?: boolean;
}

export interface StandIn {
  cli: string;
  /** Replaces the script. Each run takes the first unused turn that matches; with none it answers "Done.". */
  script(turns: StandInTurn[]): void;
  /** The `-p` runs so far, oldest first. */
  calls(): StandInCall[];
  set(machine: Machine): void;
}

/** Puts a scripted `cursor-agent` in `binDir`, as strict about flags, permissions and chats as the real one. */
export function installStandIn({
  binDir,
  home,
  ...machine
}: { binDir: string; home: string } & Machine): StandIn {
  const state = join(home, ".stand-in");
  const login = join(home, ".config/cursor");
  for (const folder of [binDir, login, join(state, "calls"), join(state, "used")]) {
    mkdirSync(folder, { recursive: true });
  }

  const cli = join(binDir, "cursor-agent");
  const main = join(import.meta.dir, "stand-in/main.ts");
  const command = [process.execPath, "--no-env-file", "--config=/dev/null", main, home].map(shellQuote);
  writeFileSync(cli, `#!/bin/sh\nexec ${command.join(" ")} "$@"\n`, { mode: 0o755 });

  const toggle = (path: string, present: boolean | undefined) => {
    if (present) writeFileSync(path, "{}");
    else if (present === false) rmSync(path, { force: true });
  };
  const standIn: StandIn = {
    cli,
    script(turns) {
      writeFileSync(join(state, "draft"), JSON.stringify({ id: crypto.randomUUID(), turns }));
      renameSync(join(state, "draft"), join(state, "script.json"));
    },
    calls: () =>
      readdirSync(join(state, "calls"))
        .sort()
        .map((name) => JSON.parse(readFileSync(join(state, "calls", name), "utf8"))),
    set({ sandbox, signedIn }) {
      toggle(join(state, "sandbox"), sandbox);
      toggle(join(login, "auth.json"), signedIn);
    },
  };
  standIn.set({ sandbox: machine.sandbox ?? true, signedIn: machine.signedIn ?? true });
  standIn.script([]);
  return standIn;
}
