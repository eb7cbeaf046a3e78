import { type Tool, tool } from "./tool.ts";

const jobs = () => import("./calls/jobs.ts");
const loop = () => import("./calls/loop.ts");
const pair = () => import("./calls/pair.ts");

/** By name, in the order that hosts list them. */
export const TOOLS: Record<string, Tool> = {
  delegate: tool({
    description: "Give a self-contained task to another agent, in a project copy.",
    effect: "starts",
    op: "delegate",
    calls: jobs,
  }),
  resume: tool({ description: "Continue an ended job.", effect: "starts", op: "resume", calls: jobs }),
  steer: tool({ description: "Correct a running job.", effect: "starts", op: "steer", calls: jobs }),
  handoff: tool({
    description: "Hand this conversation over.",
    effect: "starts",
    op: "handoff",
    calls: () => import("./calls/handoff.ts"),
  }),
  status: tool({ description: "List jobs, or show one.", effect: "reads", op: "status", calls: jobs }),
  wait: tool({
    description: "Wait up to 45 s. Repeatable.",
    effect: "reads",
    op: "wait",
    calls: jobs,
  }),
  result: tool({
    description: "A job's answer, files and usage.",
    effect: "reads",
    op: "result",
    calls: jobs,
  }),
  logs: tool({ description: "What an agent said and did.", effect: "reads", op: "logs", calls: jobs }),
  diff: tool({ description: "A job's change.", effect: "reads", op: "diff", calls: jobs }),
  apply: tool({
    description: "Merge a job's change, after reading its diff.",
    effect: "changes",
    op: "apply",
    steps: {
      by: "instead",
      named: { check: { op: "apply", on: "check" }, undo: { op: "undo" }, discard: { op: "discard" } },
    },
    calls: jobs,
  }),
  cancel: tool({
    description: "Stop a job, keeping its work.",
    effect: "changes",
    op: "cancel",
    calls: jobs,
  }),
  race: tool({
    description: "Race agents on one task.",
    effect: "starts",
    op: "race",
    calls: jobs,
  }),
  loop: tool({
    description: "A step of the review loop. status names the next.",
    effect: "starts",
    steps: {
      by: "step",
      named: {
        status: { op: "loop status" },
        start: { op: "loop start" },
        review: { op: "review" },
        check: { op: "check" },
        build: { op: "build" },
        proof: { op: "proof" },
        inspect: { op: "inspect" },
        check_code: { op: "check", on: "code" },
        end: { op: "loop end" },
      },
    },
    calls: loop,
  }),
  route: tool({
    description: "Recommend an agent; no model call.",
    effect: "reads",
    op: "route",
    calls: loop,
  }),
  ask: tool({
    description: "Ask another agent, read-only.",
    effect: "starts",
    op: "ask",
    calls: pair,
  }),
  pair: tool({
    description:
      "Pair with a read-only reviewer: start (needs model and effort), send, end. The rest is continuous pairing.",
    effect: "starts",
    steps: {
      by: "action",
      named: {
        start: { op: "pair start" },
        send: { op: "pair send" },
        end: { op: "pair end" },
        status: { op: "pair status" },
        on: { op: "pair on" },
        off: { op: "pair off" },
        pause: { op: "pair pause" },
        resume: { op: "pair resume" },
        ack: { op: "pair ack" },
      },
    },
    calls: pair,
  }),
};
