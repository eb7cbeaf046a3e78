import { pinOwners } from "../support/inside.ts";
import { useRealAgent } from "../support/real-agents.ts";
import { eventually, type RunOptions, type SandboxOptions, sandbox } from "../support/sandbox.ts";
import { type Client, type Reply, type ScriptedReply, scriptedModel } from "../support/scripted-model.ts";
import * as verdicts from "../support/verdicts.ts";

export const XAI = ["--agent", "grok", "--harness", "xai-api", "--model", "grok-4.7", "--effort", "high"];
export const IN_CLAUDE = { env: { CLAUDECODE: "1" } };
export const IN_CURSOR = { env: { CURSOR_AGENT: "1" } };
// In two halves, so that no scanner takes this file for a leak.
export const PRIVATE_KEY = `-----BEGIN RSA ${"PRIVATE KEY"}-----\nMIIEsecretbytes\n`;

export function finding(more: object = {}) {
  return verdicts.finding({ path: "a.ts", evidence: "It divides by zero.", ...more });
}

/** A reviewer's reply with these findings. */
export function verdict(...findings: object[]): Reply & { say: string } {
  return { say: verdicts.verdict(findings.length > 0 ? "REVISE" : "APPROVED", { findings }) };
}

export interface BenchOptions extends SandboxOptions {
  replies?: ScriptedReply[];
  agent?: Client;
}

/** A sandbox whose reviewer, by default the xAI API, talks to a scripted model. */
export async function bench({ replies = [], agent = "xai", ...options }: BenchOptions = {}) {
  const repo = await sandbox({ files: { "a.ts": "export const a = 1;\n" }, ...options });
  const model = scriptedModel(replies);
  Object.assign(repo.env, useRealAgent(agent, { ...repo, model }));
  const requested = (count: number) => eventually(() => model.requests.length >= count, `request ${count}`);
  return {
    ...repo,
    model,
    requested,
    /** The newest message of a request to the xAI API, by default of the last request. */
    prompt: (at = -1): string => model.requests.at(at)?.body.input.at(-1).content,
    pins: () => pinOwners(repo).join(" "),
    /** Runs Claude Code's hook, and returns its reply. */
    async hook(name: string, payload: object = {}, runOptions: RunOptions = {}) {
      const stdin = JSON.stringify({ hook_event_name: name, session_id: "one", cwd: repo.root, ...payload });
      const { stdout, stderr, code } = await repo.run("hook", { stdin, ...runOptions });
      if (code !== 0) throw new Error(`The hook exited with ${code}: ${stderr}`);
      const reply = stdout ? JSON.parse(stdout) : {};
      return { context: reply.hookSpecificOutput?.additionalContext, block: reply.reason };
    },
    async [Symbol.asyncDispose]() {
      await repo.run("pair", "off");
      await repo[Symbol.asyncDispose]();
      model[Symbol.dispose]();
    },
  };
}

export type Bench = Awaited<ReturnType<typeof bench>>;

/** A reply that the model holds back until `release`. */
export function held(reply: Reply) {
  const { promise, resolve } = Promise.withResolvers<void>();
  return { reply: { ...reply, gate: promise }, release: resolve };
}
