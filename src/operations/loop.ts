import { AGENT_NAMES } from "../agents/registry.ts";
import type { Flags, Operations } from "./operation.ts";
import {
  AGENT_AND_MODEL,
  BACKGROUND_FLAG,
  FILE_FLAG,
  FORMAT_FLAG,
  LIMIT_FLAGS,
  MODEL_FLAGS,
  orList,
  QUOTA_FLAGS,
  WRITE_FLAGS,
} from "./shared.ts";

const PRIORITIES = ["speed", "cost", "depth"] as const;

const AUTHOR_FLAGS = {
  host: {
    value: "host",
    help: "Who wrote the work: claude, cursor or codex",
    offer: ["claude", "cursor", "codex"],
  },
  hostModel: { value: "id", help: "The model that a Cursor host runs", mcp: { about: "Your model id" } },
  allowUnverifiedModel: { help: "Accept a model that cannot be identified" },
} as const satisfies Flags;

const STEP_FLAGS = { ...MODEL_FLAGS, ...LIMIT_FLAGS, ...QUOTA_FLAGS, ...AUTHOR_FLAGS };

const PROJECT_FILE = { value: "file", offer: "files", mcp: { guard: "project-file" } } as const;
const COUNT = { value: "n", number: true, mcp: true } as const;

/** What a loop keeps from one step to the next. Each step takes those that bear on it. */
export const LOOP_FLAGS = {
  plan: { ...PROJECT_FILE, help: "The plan (default PLAN.md)" },
  log: { ...PROJECT_FILE, help: "The log (default PLAN-REVIEW-LOG.md)" },
  proof: { value: "command", help: "The command that proves the work" },
  rounds: { ...COUNT, help: "Most review rounds (default 5)" },
  maxFixRounds: { ...COUNT, help: "Most fix rounds (default 2)" },
  maxInspectionRounds: { ...COUNT, help: "Most inspection rounds (default 2)" },
  ...AUTHOR_FLAGS,
} as const satisfies Flags;

const { plan, log, proof, rounds, maxFixRounds, maxInspectionRounds, allowUnverifiedModel } = LOOP_FLAGS;

export const REVIEWER_FLAGS = {
  agent: { value: "name", help: "The reviewer (default: the other side)", offer: AGENT_NAMES },
  with: {
    ...AGENT_AND_MODEL,
    many: true,
    help: "A reviewer; several make a panel",
    mcp: { about: "Reviewers: agent[:model]" },
  },
  allowCursorMcp: { help: "Let a Cursor reviewer use MCP tools" },
} as const satisfies Flags;

export const CAST_FLAGS = {
  builder: { ...AGENT_AND_MODEL, help: "Who builds (default: the planner)", mcp: true },
  inspector: { ...AGENT_AND_MODEL, help: "Who inspects (default: the other side)", mcp: true },
} as const satisfies Flags;

/** The CLI reads the file, so a feature gets the text, as it does from MCP. */
const feedback = {
  value: "file",
  help: "Answers to findings; - is stdin",
  offer: "files",
  mcp: { about: "Answers to findings" },
} as const;

export const LOOP = {
  route: {
    summary: "Recommend who should take the next step",
    args: { task: { rest: true } },
    flags: {
      ...FILE_FLAG,
      situation: {
        value: "name",
        help: "task (default), plan, code, stuck or feature",
        choices: ["task", "plan", "code", "stuck", "feature"],
        mcp: { required: true },
      },
      priority: { value: "name", help: orList(PRIORITIES), choices: PRIORITIES, mcp: true },
      run: { help: "Also do that one handoff" },
      host: AUTHOR_FLAGS.host,
      hostModel: AUTHOR_FLAGS.hostModel,
    },
    examples: ['route "migrate the tests" --priority speed', "route --situation code --host claude --run"],
  },
  roles: {
    summary: "Show who would review, build and inspect",
    flags: {
      reviewer: { ...AGENT_AND_MODEL, help: "Who reviews (default: the other side)" },
      ...CAST_FLAGS,
      ...AUTHOR_FLAGS,
    },
    examples: ["roles --host claude --builder cursor"],
  },
  review: {
    summary: "Have another vendor review a plan",
    flags: {
      plan,
      feedback,
      log,
      rounds,
      fresh: { help: "Ask again although nothing has changed", mcp: true },
      proof,
      ...REVIEWER_FLAGS,
      ...STEP_FLAGS,
      ...BACKGROUND_FLAG,
    },
    examples: ["review --host claude", "review --feedback answers.md --with cursor --with codex"],
  },
  check: {
    summary: "Say whether an approval still holds",
    flags: {
      plan,
      code: { help: "Check the inspection and the proof instead" },
      staged: { help: "Check the index, as a pre-commit gate", mcp: true },
      base: { value: "ref", help: "Check only what changed since this commit" },
      allowUnverifiedModel,
    },
    examples: ["check", "check --code --staged"],
  },
  build: {
    summary: "Have an agent build the approved plan, or fix it",
    flags: {
      ...CAST_FLAGS,
      proof,
      plan,
      log,
      feedback,
      unreviewedSpec: { help: "Build without an approval; this is logged", mcp: true },
      maxFixRounds,
      ...WRITE_FLAGS,
      ...STEP_FLAGS,
      ...BACKGROUND_FLAG,
    },
    examples: ['build --builder cursor --proof "npm test"'],
  },
  proof: {
    summary: "Run the proof on the present code, and record it",
    args: { command: {} },
    flags: {
      job: {
        value: "id",
        help: "Prove that job's change again instead",
        offer: "jobs",
        mcp: { about: "Job to prove" },
      },
      timeout: LIMIT_FLAGS.timeout,
      ...BACKGROUND_FLAG,
    },
    examples: ['proof "npm test"', "proof --job k3f9"],
  },
  inspect: {
    summary: "Have another vendor inspect the changed code",
    args: { focus: { rest: true, mcp: true } },
    flags: {
      base: { value: "ref", help: "Inspect everything since this commit", mcp: true },
      range: { value: "a..b", help: "Inspect these commits, not the checkout", mcp: true },
      pr: { value: "number", help: "Inspect this pull request, through gh", mcp: true },
      ...FORMAT_FLAG,
      feedback,
      proof,
      maxInspectionRounds,
      ...REVIEWER_FLAGS,
      ...STEP_FLAGS,
      ...BACKGROUND_FLAG,
    },
    examples: [
      "inspect",
      'inspect --base main --host claude "error handling"',
      "inspect --pr 12 --format github",
    ],
  },
  "loop status": { summary: "Show the loop's phase, findings and next command", examples: ["loop status"] },
  "loop start": {
    summary: "Set a loop's roles, proof and caps",
    flags: {
      plan,
      log,
      with: REVIEWER_FLAGS.with,
      ...CAST_FLAGS,
      proof,
      rounds,
      maxFixRounds,
      maxInspectionRounds,
      inspect: { help: "--no-inspect turns it off; this is logged", mcp: true },
      ...AUTHOR_FLAGS,
    },
    examples: ['loop start --builder cursor --proof "npm test"'],
  },
  "loop run": {
    summary: "Plan, review, build and inspect with no host",
    args: { goal: { rest: true } },
    flags: {
      ...FILE_FLAG,
      proof,
      planner: { ...AGENT_AND_MODEL, help: "Who plans (default: claude)" },
      with: REVIEWER_FLAGS.with,
      ...CAST_FLAGS,
      rounds,
      maxFixRounds,
      maxInspectionRounds,
      log: { ...log, help: "The log (default: with the job's files)" },
      fresh: { help: "Start over, not from the last step" },
      ...WRITE_FLAGS,
      allowUnverifiedModel,
      ...QUOTA_FLAGS,
      retry: LIMIT_FLAGS.retry,
      timeout: { ...LIMIT_FLAGS.timeout, help: "Deadline for each step (default 2h)" },
      ...BACKGROUND_FLAG,
    },
    examples: ['loop run "add rate limiting" --builder cursor --proof "npm test"'],
  },
  "loop end": { summary: "Close the loop; approvals of code go on counting", examples: ["loop end"] },
} as const satisfies Operations;
