import { AGENT_NAMES } from "../agents/registry.ts";
import type { Flags, Operations } from "./operation.ts";
import { BACKGROUND_FLAG, HOST_FLAG, LIMIT_FLAGS, MODEL_FLAGS, orList } from "./shared.ts";

const HARNESSES = ["xai-api", "grok-cli", "cursor-agent"];
const FOR_GROK = `For grok: ${orList(HARNESSES)}`;

export const ROUTE_FLAGS = {
  agent: {
    value: "name",
    help: orList(AGENT_NAMES),
    offer: AGENT_NAMES,
    mcp: { about: orList(AGENT_NAMES) },
  },
  harness: { value: "route", help: FOR_GROK, offer: HARNESSES, mcp: { about: "For grok" } },
  ...MODEL_FLAGS,
} as const satisfies Flags;

/** The feature keeps these inside the project, whoever asks. */
export const PATH_FLAGS = {
  files: {
    name: "file",
    value: "path",
    many: true,
    help: "Attach this file; may be repeated",
    offer: "files",
    mcp: true,
  },
  include: {
    value: "dirs",
    many: true,
    help: "Directories to look in, with commas; up to 32",
    offer: "files",
    mcp: { about: "Folders" },
  },
} as const satisfies Flags;

const REVIEWER_FLAGS = {
  ...ROUTE_FLAGS,
  agent: {
    value: "name",
    help: "codex (default) or grok",
    offer: ["codex", "grok"],
    mcp: { about: "codex or grok" },
  },
  yes: {
    help: "The user has seen the terms and agreed",
    mcp: { about: "The user agreed" },
  },
} as const satisfies Flags;

/** The pairing's id, or that of any of its turns. */
const id = {
  value: "id",
  help: "Which pairing, when several are open",
  mcp: { about: "A pairing or finding" },
} as const;

const TEXT = { rest: true, mcp: { name: "text", about: "Task, message or reason" } } as const;
const PINNED = "Refused unless it is the pinned one";

export const PAIR = {
  ask: {
    summary: "Put one read-only question to another agent",
    args: { question: { rest: true, mcp: { required: true } } },
    flags: {
      ...ROUTE_FLAGS,
      ...PATH_FLAGS,
      session: {
        value: "id",
        help: "Follow up an earlier question's job or session",
        mcp: { about: "An earlier ask" },
      },
      ...LIMIT_FLAGS,
      ...BACKGROUND_FLAG,
    },
    examples: ['ask "is this lock safe?" --agent codex --file src/lock.ts', 'ask "why?" --session k3f9'],
  },
  "pair start": {
    summary: "Start a pairing with a read-only Codex or Grok",
    args: { task: TEXT },
    flags: { ...REVIEWER_FLAGS, ...PATH_FLAGS, ...LIMIT_FLAGS, ...BACKGROUND_FLAG },
    examples: ['pair start "check the migration" --model gpt-6-sol --effort medium'],
  },
  "pair send": {
    summary: "Follow up, with what changed since the last turn",
    args: { message: TEXT },
    flags: {
      id,
      files: PATH_FLAGS.files,
      include: { ...PATH_FLAGS.include, help: "Refused: they are set at the start" },
      agent: { ...REVIEWER_FLAGS.agent, help: PINNED },
      harness: { ...ROUTE_FLAGS.harness, help: PINNED },
      model: { ...MODEL_FLAGS.model, help: PINNED },
      effort: { ...MODEL_FLAGS.effort, help: PINNED },
      ...LIMIT_FLAGS,
      ...BACKGROUND_FLAG,
    },
    examples: ['pair send "I fixed F1. F2 is intended."'],
  },
  "pair end": {
    summary: "End a pairing, and report all of its turns",
    flags: { id, ...HOST_FLAG },
    examples: ["pair end"],
  },
  "pair on": {
    summary: "Have every edit in Claude Code reviewed",
    args: { context: TEXT },
    flags: {
      ...REVIEWER_FLAGS,
      gate: { help: "Hold a turn's end for high findings and reviews", mcp: true },
      include: { value: "pattern", many: true, help: "Review only these files; may be repeated", mcp: true },
      ignore: { value: "pattern", many: true, help: "Skip these files; may be repeated", mcp: true },
      ...HOST_FLAG,
    },
    examples: ["pair on --model gpt-6-sol --effort medium --gate"],
  },
  "pair off": { summary: "End continuous pairing, and withdraw consent", examples: ["pair off"] },
  "pair pause": {
    summary: "Pause continuous pairing",
    flags: {
      for: { value: "time", help: "Go on by itself after this long", mcp: { about: "Pause length" } },
      ...HOST_FLAG,
    },
    examples: ["pair pause", "pair pause --for 30m"],
  },
  "pair resume": {
    summary: "Resume continuous pairing, and clear its failures",
    flags: HOST_FLAG,
    examples: ["pair resume"],
  },
  "pair ack": {
    summary: "Accept or dismiss a finding, with a reason",
    args: { id: { required: true, mcp: true }, reason: TEXT },
    flags: HOST_FLAG,
    examples: ['pair ack P3 "the caller already checks this"'],
  },
  "pair status": {
    summary: "Show pairing's state, findings, reviews and usage",
    flags: {
      wait: {
        help: "Review the rest first; exit 3 on a high finding, 1 on failure",
        mcp: true,
      },
      ...HOST_FLAG,
    },
    examples: ["pair status", "pair status --wait"],
  },
} as const satisfies Operations;
