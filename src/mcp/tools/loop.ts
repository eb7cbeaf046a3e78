import * as z from "zod/mini";
import { described, flag, type Tool, text, tool } from "../tool.ts";

const calls = () => import("./loop-calls.ts");
const agents = z.array(z.string());
const count = z.optional(z.number());

const LOOP_INPUT = {
  step: z.enum(["status", "start", "review", "check", "build", "proof", "inspect", "check_code", "end"]),
  plan: text,
  log: text,
  feedback: described(text, "Your answer to each finding"),
  with: described(z.optional(agents), "Reviewers, as agent[:model]"),
  builder: text,
  inspector: text,
  model: text,
  effort: text,
  host_model: described(text, "Your own model id"),
  base: text,
  focus: text,
  rounds: count,
  max_fix_rounds: count,
  max_inspection_rounds: count,
  inspect: flag,
  fresh: flag,
  unreviewed_spec: flag,
};

export type LoopArgs = z.output<z.ZodMiniObject<typeof LOOP_INPUT>>;

export const loopTools: Record<string, Tool> = {
  race: tool({
    description: "Give one task to several agents; the best checked change wins.",
    effect: "starts",
    input: {
      task: z.string(),
      with: described(agents, "agent[:model]"),
      proof: flag,
      review: flag,
      first: flag,
    },
    run: async (args, call) => (await calls()).raceCall(args, call),
  }),
  loop: tool({
    description: "One step of the cross-vendor review loop. status names the next.",
    effect: "starts",
    input: LOOP_INPUT,
    run: async (args, call) => (await calls()).loopCall(args, call),
  }),
  route: tool({
    description: "Recommend an agent; no model call.",
    effect: "reads",
    input: {
      situation: z.enum(["task", "plan", "code", "stuck", "feature"]),
      priority: z.optional(z.enum(["speed", "cost", "depth"])),
      host_model: text,
    },
    run: async (args, call) => (await calls()).routeCall(args, call),
  }),
};
