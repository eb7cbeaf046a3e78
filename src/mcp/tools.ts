import { type Tool, tool } from "./tool.ts";

const jobs = () => import("./calls/jobs.ts");
const loop = () => import("./calls/loop.ts");
const pair = () => import("./calls/pair.ts");

/** By name, in the order that hosts list them. */
export const TOOLS: Record<string, Tool> = {
  delegate: tool({
    description: "Give another agent a self-contained task, in a copy.",
    effect: "starts",
    op: "delegate",
    calls: jobs,
  }),
  resume: tool({
    description: "Continue or answer an ended job.",
    effect: "starts",
    op: "resume",
    calls: jobs,
  }),
  steer: tool({ description: "Correct a running job.", effect: "starts", op: "steer", calls: jobs }),
  handoff: tool({
    description: "Hand this chat over.",
    effect: "starts",
    op: "handoff",
    calls: () => import("./calls/handoff.ts"),
  }),
  status: tool({ description: "List or show jobs.", effect: "reads", op: "status", calls: jobs }),
  wait: tool({
    description: "Wait up to 45 s. Repeatable.",
    effect: "reads",
    op: "wait",
    calls: jobs,
  }),
  result: tool({
    description: "A job's verdict and answer.",
    effect: "reads",
    op: "result",
    calls: jobs,
  }),
  logs: tool({ description: "A job's activity.", effect: "reads", op: "logs", calls: jobs }),
  diff: tool({ description: "A job's change.", effect: "reads", op: "diff", calls: jobs }),
  apply: tool({
    description: "Merge a change. Read its diff first.",
    effect: "changes",
    op: "apply",
    steps: {
      by: "instead",
      named: { check: { op: "apply", on: "check" }, undo: { op: "undo" }, discard: { op: "discard" } },
    },
    calls: jobs,
  }),
  cancel: tool({
    description: "Stop a job; work is kept.",
    effect: "changes",
    op: "cancel",
    calls: jobs,
  }),
  race: tool({
    description: "Race agents on a task.",
    effect: "starts",
    op: "race",
    calls: jobs,
  }),
  loop: tool({
    description: "A review loop step; status names the next.",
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
    description: "Recommend an agent.",
    effect: "reads",
    op: "route",
    calls: loop,
  }),
  ask: tool({
    description: "Ask an agent, read-only.",
    effect: "starts",
    op: "ask",
    calls: pair,
  }),
  pair: tool({
    description:
      "Pair with a reviewer: start (needs model, effort), send, end. The rest is continuous pairing.",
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
