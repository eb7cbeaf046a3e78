import { AGENT_NAMES, AGENTS } from "../agents/registry.ts";
import { parseChoice } from "../text/choice.ts";
import { parseCount } from "../text/count.ts";
import { parseTimeout } from "../text/duration.ts";
import { parseSize } from "../text/size.ts";

const ROLES = ["delegate", "review", "build", "inspect", "ask"] as const;

export interface Definition<T> {
  help: string;
  fallback: string | null;
  /** `name` says where the text came from, for the error. */
  parse(text: string, name: string): T;
}

const text = (value: string): string => value;
const choice =
  <const T extends string>(...choices: T[]) =>
  (value: string, name: string): T =>
    parseChoice(value, name, choices);
const count = (min: number, max: number) => (value: string, name: string) =>
  parseCount(value, name, { min, max });
const YES = ["true", "yes", "on", "1"];
const yesOrNo = (value: string, name: string): boolean =>
  YES.includes(parseChoice(value.toLowerCase(), name, [...YES, "false", "no", "off", "0"]));
const agentAndModel = (value: string, name: string): string => {
  parseChoice(value.split(":")[0] ?? "", name, AGENT_NAMES);
  return value;
};
const words = (value: string): string[] => value.split(/[\s,]+/).filter(Boolean);

export const GENERAL_SETTINGS = {
  agent: {
    help: "Who takes a task (default: the other side)",
    fallback: null,
    parse: choice(...AGENT_NAMES),
  },
  workspace: { help: "worktree or in-place", fallback: "worktree", parse: choice("worktree", "in-place") },
  access: {
    help: "read-only, default or all",
    fallback: "default",
    parse: choice("read-only", "default", "all"),
  },
  allowRun: { help: "Programs that agents may also run", fallback: "", parse: words },
  setup: { help: "Command that prepares each workspace", fallback: null, parse: text },
  proof: { help: "Command that proves a change", fallback: null, parse: text },
  proofTimeout: { help: "Deadline for one run of the proof", fallback: "30m", parse: parseTimeout },
  proofSandbox: {
    help: "Keep setup and proof from writing to the checkout",
    fallback: "true",
    parse: yesOrNo,
  },
  proofAtTop: { help: "Run the configured proof at the top", fallback: "false", parse: yesOrNo },
  proofJobs: { help: "Proofs that run at once in a checkout", fallback: "1", parse: count(1, 64) },
  proofControls: { help: "Find out what a proof is worth", fallback: "true", parse: yesOrNo },
  review: { help: "Have another vendor inspect each change", fallback: "false", parse: yesOrNo },
  reviewer: { help: "Who inspects it: agent or agent:model", fallback: null, parse: agentAndModel },
  planReview: { help: "Have Claude Code's plans reviewed first", fallback: "false", parse: yesOrNo },
  planReviewRounds: { help: "Times that such a plan can be sent back", fallback: "3", parse: count(1, 20) },
  planReviewTimeout: { help: "Longest wait for one such review", fallback: "10m", parse: parseTimeout },
  base: { help: "The branch that work merges into (default: found)", fallback: null, parse: text },
  apply: { help: "Apply each change that succeeds", fallback: "false", parse: yesOrNo },
  timeout: { help: "Deadline for a job", fallback: "2h", parse: parseTimeout },
  backgroundWait: {
    help: "Wait for a command that an agent left running",
    fallback: "2m",
    parse: parseTimeout,
  },
  fallback: {
    help: "Who takes over when the quota runs out",
    fallback: "",
    parse: (value, name): string[] => words(value).map((each) => agentAndModel(each, name)),
  },
  handoff: {
    help: "At Claude Code's limit: offer or auto",
    fallback: "offer",
    parse: choice("offer", "auto"),
  },
  retry: { help: "Retries after a passing fault", fallback: "0", parse: count(0, 100) },
  maxJobs: { help: "Jobs that run at once", fallback: "8", parse: count(1, 1000) },
  reviewParts: {
    help: "Most parts that a large change is reviewed in",
    fallback: "8",
    parse: count(1, 1000),
  },
  pruneDays: { help: "Days to keep finished jobs; 0 is for ever", fallback: "7", parse: count(0, 36_500) },
  cacheSize: { help: "Disk space for copies kept only for speed", fallback: "20GB", parse: parseSize },
  notifyDesktop: { help: "Desktop notification when a job ends", fallback: "true", parse: yesOrNo },
  "pair.quiet": { help: "Quiet time before edits are reviewed", fallback: "15s", parse: parseTimeout },
  "pair.maxWait": { help: "Longest wait for that quiet time", fallback: "60s", parse: parseTimeout },
  "pair.timeout": { help: "Deadline for one review of edits", fallback: "15m", parse: parseTimeout },
  "pair.pause": { help: "Pause after quota or three failed reviews", fallback: "1h", parse: parseTimeout },
  "grok.harness": {
    help: "The route to Grok",
    fallback: null,
    parse: choice("xai-api", "grok-cli", "cursor-agent"),
  },
} satisfies Record<string, Definition<unknown>>;

export const SETTINGS: Record<string, Definition<unknown>> = { ...GENERAL_SETTINGS };
for (const agent of AGENT_NAMES) {
  const add = (key: string, help: string): void => {
    SETTINGS[`${agent}.${key}`] = { help, fallback: null, parse: text };
  };
  add("model", `Model for ${agent}`);
  for (const role of ROLES) add(`${role}.model`, `Model for ${agent} in the ${role} role`);
  if (AGENTS[agent].program) add("bin", `Path of the ${agent} CLI`);
}

/** `cursor.review.model` is CLAUDOR_CURSOR_REVIEW_MODEL, and `maxJobs` is CLAUDOR_MAX_JOBS. */
export function variableFor(key: string): string {
  return `CLAUDOR_${key.replace(/\.|(?=[A-Z])/g, "_").toUpperCase()}`;
}
