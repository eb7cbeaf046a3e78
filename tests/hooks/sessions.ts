import type { RunOptions, Sandbox } from "../support/sandbox.ts";

/** A Claude Code session as claudor sees one: its variables, its payloads and a process that can exit. */
export function claudeSession(repo: Sandbox, id: string = crypto.randomUUID()) {
  const host = Bun.spawn(["cat"], { stdin: "pipe" });
  const env: Record<string, string> = {
    CLAUDECODE: "1",
    CLAUDE_CODE_SESSION_ID: id,
    CLAUDE_PID: String(host.pid),
    CLAUDE_CODE_SESSION_ATTENDED: "1",
  };
  const input = (event: string, more = {}): RunOptions => ({
    env,
    stdin: JSON.stringify({
      hook_event_name: event,
      session_id: env.CLAUDE_CODE_SESSION_ID,
      cwd: repo.root,
      ...more,
    }),
  });
  const exit = async () => {
    host.kill();
    await host.exited;
  };
  return {
    env,
    input,
    /** What the model is told. */
    async hook(event: string, more = {}): Promise<string> {
      const { stdout } = await repo.run("hook", input(event, more));
      return stdout && JSON.parse(stdout).hookSpecificOutput.additionalContext;
    },
    clear: () => Object.assign(env, { CLAUDE_CODE_SESSION_ID: crypto.randomUUID() }),
    exit,
    [Symbol.asyncDispose]: exit,
  };
}

export function cursorSession(repo: Sandbox, id: string = crypto.randomUUID()) {
  const input = (event: string, more = {}): RunOptions => ({
    cwd: repo.home,
    env: { CLAUDE_PROJECT_DIR: repo.root },
    stdin: JSON.stringify({
      hook_event_name: event,
      conversation_id: id,
      cursor_version: "2026.11.22",
      workspace_roots: [repo.root],
      ...more,
    }),
  });
  return {
    env: { CURSOR_AGENT: "1", CURSOR_CONVERSATION_ID: id },
    input,
    hook: async (event: string, more = {}) =>
      JSON.parse((await repo.run("hook", input(event, more))).stdout || "{}"),
  };
}
