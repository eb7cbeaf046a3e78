import { sandbox } from "../support/sandbox.ts";
import { APPROVED } from "../support/verdicts.ts";

export const PLAN = "# Plan\n\nMake add() add.\n";
export const PROOF = "grep -q 'a + b' add.js";
export const FIXED = "export const add = (a, b) => a + b;\n";

/** A repository with a faulty add.js and a plan, as seen from Claude Code. */
export async function planned(cursor = [], options = {}) {
  const files = { "add.js": "export const add = (a, b) => a - b;\n" };
  const repo = await sandbox({ cursor, files, env: { CLAUDECODE: "1" }, ...options });
  repo.write("PLAN.md", PLAN);
  return repo;
}

/** The same, with the plan approved and then `cursor` as the script. */
export async function approved(cursor = [], ...flags: string[]) {
  const repo = await planned([{ answer: APPROVED }]);
  const { code, stdout, stderr } = await repo.run("review", ...flags);
  if (code !== 0) throw new Error(stdout + stderr);
  repo.cursor.script(cursor);
  return repo;
}

export const LOG = "PLAN-REVIEW-LOG.md";

export const BY_CURSOR = ["--builder", "cursor", "--inspector", "cursor:grok-4.7-high"];
export const writesFix = { steps: [{ write: "add.js", content: FIXED }] };
export const approves = { answer: APPROVED, repeat: true };
export const codeCheck = async (repo, ...args) =>
  (await repo.json("check", "--code", ...args)).code ?? "approved";

export const GROK = "cursor:grok-4.7-high";
export const VIA_CURSOR =
  "--agent grok --harness cursor-agent --model grok-4.7-high --effort high --yes".split(" ");
export const writes = (path: string, content = `${path}\n`) => ({ steps: [{ write: path, content }] });
export const hosted = (cursor) => sandbox({ cursor, env: { CLAUDECODE: "1" } });
export const lastPrompt = (repo) => repo.cursor.calls().at(-1).prompt;

export function loopRun(goal: string, proof = PROOF): string[] {
  return ["loop", "run", goal, "--planner", "cursor", "--with", GROK, "--inspector", GROK, "--proof", proof];
}
