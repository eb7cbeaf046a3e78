import { type Fit, type Flags, type Operations, outsideMcp } from "./operation.ts";
import {
  AGENT_AND_MODEL,
  CODING_AGENTS,
  FILE_FLAG,
  FORMAT_FLAG,
  HOST_FLAG,
  LIMIT_FLAGS,
  MODEL_FLAGS,
  orList,
  QUOTA_FLAGS,
  WRITE_FLAGS,
} from "./shared.ts";

const job = (fits: Fit) => ({ id: { required: true, fits, offer: "jobs", mcp: true } }) as const;
const TASK = { task: { rest: true, mcp: { required: true } } } as const;

export const ACCESS_FLAGS = {
  readOnly: { help: "Let it only read and search", mcp: { guard: "only-on" } },
  ...WRITE_FLAGS,
} as const satisfies Flags;

export const CHECK_FLAGS = {
  /** Empty turns the setting off. */
  proof: {
    value: "command",
    help: "Check the change, with up to 2 fix rounds",
    mcp: { guard: "configured-proof", about: "As configured" },
  },
  review: {
    help: "Have another vendor inspect the change",
    mcp: true,
  },
  /** Implies `review`. */
  reviewer: { ...AGENT_AND_MODEL, help: "Who inspects it", mcp: true },
  allowUnverifiedModel: { help: "Accept Cursor's auto as the reviewer" },
  apply: { help: "Apply the change if every check passes", mcp: { about: "If checks pass" } },
} as const satisfies Flags;

const TASK_FLAGS = {
  ...MODEL_FLAGS,
  ...ACCESS_FLAGS,
  ...CHECK_FLAGS,
  ...LIMIT_FLAGS,
  ...QUOTA_FLAGS,
  wait: { help: "Wait, and print the result", mcp: true },
} as const satisfies Flags;

const DELEGATE_FLAGS = {
  ...FILE_FLAG,
  agent: {
    value: "name",
    help: `${orList(CODING_AGENTS)} (default other side)`,
    offer: CODING_AGENTS,
    mcp: { about: orList(CODING_AGENTS) },
  },
  worktree: { help: "Work in a copy of the checkout (default)" },
  inPlace: { help: "Edit the checkout itself" },
  setup: { value: "command", help: "Prepare the copy before the agent starts" },
  after: {
    value: "id",
    help: "Wait for that job, and start from its result",
    offer: "jobs",
    mcp: { about: "Job to build on" },
  },
  ...TASK_FLAGS,
} as const satisfies Flags;

const PAGE = {
  offset: { value: "n", help: "Where the next page starts", number: true, mcp: true },
} as const satisfies Flags;

export const JOBS = {
  delegate: {
    summary: "Hand a task to another agent, in the background",
    args: TASK,
    flags: DELEGATE_FLAGS,
    examples: ['delegate "refactor auth"', 'delegate - --agent codex --proof "npm test" --apply < task.md'],
  },
  status: {
    summary: "Show this repository's inbox, or one job",
    args: { id: { offer: "jobs", mcp: true } },
    flags: {
      all: { help: "List every repository's jobs" },
      limit: {
        value: "n",
        help: "How many ready or finished tasks to list (default 20)",
        number: true,
        mcp: true,
      },
    },
    examples: ["status", "status k3f9"],
  },
  wait: {
    summary: "Wait for jobs to end, and print their results",
    args: { ids: { fits: "awaited", rest: true, offer: "jobs", mcp: { name: "id" } } },
    flags: {
      all: { help: "Every job here that is running or unread", mcp: true },
      timeout: { value: "time", help: "Give up after this long, with exit code 4" },
      exitZero: { help: "Exit 0, not 3, when the answer is no" },
    },
    mcpOnly: { seconds: { value: "n", help: "Answer sooner than the limit", number: true, mcp: true } },
    examples: ["wait k3f9", "wait k3f9 x7mq --timeout 10m", "wait --all"],
  },
  result: {
    summary: "Show a job's answer, change and usage",
    args: job("shown"),
    flags: FORMAT_FLAG,
    examples: ["result k3f9"],
  },
  logs: {
    summary: "Show what a job's agent said and did",
    args: job("shown"),
    flags: {
      follow: { help: "Keep printing until the job ends" },
      raw: { help: "Print the agent's own output instead" },
    },
    mcpOnly: PAGE,
    examples: ["logs k3f9 --follow"],
  },
  diff: {
    summary: "Show a job's change, also while it runs",
    args: job("shown"),
    flags: { stat: { help: "List the files and line counts only", mcp: true } },
    mcpOnly: PAGE,
    examples: ["diff k3f9", "diff k3f9 > change.patch"],
  },
  run: {
    summary: "Run a command in a job's copy",
    args: { ...job("continued"), command: { required: true, rest: true } },
    examples: ["run k3f9 -- npm test"],
  },
  open: {
    summary: "Open a job's copy; your edits there join its change",
    args: job("continued"),
    flags: { agent: { help: "Talk to its agent there, in the agent's own interface" }, ...HOST_FLAG },
    examples: ["open k3f9", "open k3f9 --agent"],
  },
  apply: {
    summary: "Merge jobs' changes into your checkout, in order",
    args: {
      ids: {
        required: true,
        fits: "change",
        rest: true,
        offer: "jobs",
        mcp: { name: "id", about: "Or several: A B" },
      },
    },
    flags: {
      check: { help: "Only say whether it would apply" },
      prove: {
        help: "Land each only if the merged files pass its proof",
        mcp: true,
      },
      only: {
        value: "path",
        many: true,
        help: "Land just this file or folder; the rest stays pending",
        offer: "files",
        mcp: true,
      },
      commit: { help: "Also commit it, without your uncommitted work", mcp: true },
      branch: {
        value: "name",
        help: "Commit it to this new branch instead",
        mcp: true,
      },
      pr: { help: "Commit it to a new branch, push it, open a pull request" },
      message: { value: "subject", short: "m", help: "Or -m: the commit's subject (default: from the task)" },
    },
    examples: ["apply k3f9", "apply k3f9 x7mq --prove", "apply k3f9 --only src/api"],
  },
  undo: { summary: "Take an applied change out again", args: job("applied"), examples: ["undo k3f9"] },
  discard: {
    summary: "Give up jobs' changes and free their files",
    args: { ids: { required: true, fits: "change", rest: true, offer: "jobs", mcp: { name: "id" } } },
    examples: ["discard k3f9", "discard k3f9 x7mq"],
  },
  cancel: { summary: "Stop a job, keeping its work so far", args: job("active"), examples: ["cancel k3f9"] },
  steer: {
    summary: "Correct a running or queued job",
    args: { ...job("active"), text: { rest: true, mcp: { required: true } } },
    flags: FILE_FLAG,
    examples: ['steer k3f9 "keep the old name as an alias"'],
  },
  resume: {
    summary: "Continue a job's session as a new job",
    args: { ...job("continued"), text: { rest: true, mcp: true } },
    flags: {
      ...FILE_FLAG,
      /** A job whose `apply` met a conflict always is. */
      rebase: { help: "Move its change onto the present checkout", mcp: true },
      agent: { value: "name", help: "Another agent, to take the work over", offer: CODING_AGENTS, mcp: true },
      ...TASK_FLAGS,
    },
    examples: ['resume k3f9 "also cover the error path"', "resume k3f9 --rebase"],
  },
  handoff: {
    summary: "Give your host's conversation to another agent",
    args: { text: { rest: true, mcp: true } },
    flags: {
      transcript: {
        value: "path",
        help: "Its file (default: this repository's latest)",
        offer: "files",
        mcp: true,
      },
      yes: { help: "Send it without asking", mcp: { about: "The user agreed" } },
      // The tool list must stay small, and settings can say the rest.
      ...outsideMcp(DELEGATE_FLAGS),
      agent: { ...DELEGATE_FLAGS.agent, mcp: true },
    },
    examples: ["handoff", 'handoff "skip the docs" --agent codex --proof "npm test" --yes'],
  },
  race: {
    summary: "Give one task to several agents, and compare",
    args: TASK,
    flags: {
      ...FILE_FLAG,
      with: {
        ...AGENT_AND_MODEL,
        many: true,
        help: "An entrant; give two or more",
        mcp: { required: true, about: "agent[:model]" },
      },
      first: { help: "Cancel the rest when one passes", mcp: true },
      setup: { value: "command", help: "Prepare each copy before its agent starts" },
      ...CHECK_FLAGS,
      ...WRITE_FLAGS,
      ...LIMIT_FLAGS,
      wait: TASK_FLAGS.wait,
    },
    examples: ['race "fix the tests" --with cursor --with codex --proof "npm test"'],
  },
  watch: {
    summary: "Follow, review and land jobs on a live board",
    flags: { all: { help: "Show every repository's jobs" } },
    examples: ["watch"],
  },
  usage: {
    summary: "Sum up time, tokens and cost by agent and model",
    flags: { since: { value: "time", help: "How far back to look (default 7d)" } },
    examples: ["usage --since 30d"],
  },
  prune: {
    summary: "Remove old jobs, except unread or unapplied ones",
    flags: {
      olderThan: { value: "time", help: "Such as 12h (default: claudor.pruneDays)" },
      all: { help: "Whatever their age" },
    },
    examples: ["prune", "prune --older-than 1d"],
  },
} as const satisfies Operations;
