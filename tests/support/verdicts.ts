import { useRealAgent } from "./real-agents.ts";
import { scriptedModel } from "./scripted-model.ts";

export function finding(more = {}) {
  return {
    id: "F1",
    severity: "high",
    path: "PLAN.md",
    line: 1,
    evidence: "It loses data.",
    fix: "Keep it.",
    ...more,
  };
}

export function verdict(name: string, more = {}): string {
  return JSON.stringify({
    verdict: name,
    summary: `Summary of ${name}.`,
    findings: [],
    coverage: ["everything"],
    limitations: [],
    ...more,
  });
}

export const APPROVED = verdict("APPROVED");
export const revise = (more = {}) => verdict("REVISE", { findings: [finding(more)] });

/** How the real Claude Code's model hands over a verdict. */
export const structured = (reply: string) => ({ tool: "StructuredOutput", input: JSON.parse(reply) });

/** Puts a real agent, on a scripted model of its own, into a sandbox. */
export function withRealAgent(repo, name: "claude" | "codex", replies = []) {
  const model = scriptedModel(replies);
  Object.assign(repo.env, useRealAgent(name, { home: repo.home, binDir: repo.binDir, model }));
  return model;
}
