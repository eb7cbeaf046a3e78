import * as z from "zod/mini";
import { described, flag, type Tool, text, tool } from "../tool.ts";

const calls = () => import("./job-calls.ts");
const id = z.string();

export const jobTools: Record<string, Tool> = {
  delegate: tool({
    description:
      "Give a self-contained task to another coding agent, in a copy of the project. Returns a job id.",
    effect: "starts",
    input: {
      task: z.string(),
      agent: described(text, "cursor, claude, codex or grok"),
      model: text,
      effort: text,
      timeout: text,
      read_only: flag,
      proof: described(flag, "Run the user's configured check"),
      review: described(flag, "Have another vendor inspect it"),
      apply: described(flag, "Apply it if all checks pass"),
      wait: flag,
    },
    run: async (args, call) => (await calls()).delegateCall(args, call),
  }),
  resume: tool({
    description: "Continue an ended job.",
    effect: "starts",
    input: { id, text, rebase: flag, wait: flag },
    run: async (args, call) => (await calls()).resumeCall(args, call),
  }),
  status: tool({
    description: "List jobs, or show one.",
    effect: "reads",
    input: { id: text },
    run: async (args, call) => (await calls()).statusCall(args, call),
  }),
  wait: tool({
    description: "Wait up to 45 s for a job's result. Repeatable.",
    effect: "reads",
    input: { id, seconds: z.optional(z.number().check(z.gte(0))) },
    run: async (args, call) => (await calls()).waitCall(args, call),
  }),
  result: tool({
    description: "A job's answer, files and usage.",
    effect: "reads",
    input: { id },
    run: async (args, call) => (await calls()).waitCall({ ...args, seconds: 0 }, call),
  }),
  diff: tool({
    description: "A job's change.",
    effect: "reads",
    input: { id, stat: flag, offset: z.optional(z.number().check(z.gte(0))) },
    run: async (args, call) => (await calls()).diffCall(args, call),
  }),
  apply: tool({
    description: "Merge a job's change, after reading its diff.",
    effect: "changes",
    input: { id, instead: z.optional(z.enum(["check", "undo", "discard"])) },
    run: async (args, call) => (await calls()).applyCall(args, call),
  }),
  cancel: tool({
    description: "Stop a job, keeping its work.",
    effect: "changes",
    input: { id },
    run: async (args, call) => (await calls()).cancelCall(args, call),
  }),
};
