import * as z from "zod/mini";
import { described, flag, type Tool, text, tool } from "../tool.ts";

const calls = () => import("./pair-calls.ts");
const paths = z.optional(z.array(z.string()));
const shared = {
  harness: described(text, "For grok: xai-api, grok-cli or cursor-agent"),
  model: text,
  effort: text,
  files: paths,
  include: described(paths, "Directories"),
};

export const pairTools: Record<string, Tool> = {
  ask: tool({
    description: "Put one read-only question to another agent.",
    effect: "starts",
    input: {
      question: z.string(),
      agent: described(text, "cursor, claude, codex, grok or xai"),
      ...shared,
      session: described(text, "An earlier ask to continue"),
    },
    run: async (args, call) => (await calls()).askCall(args, call),
  }),
  pair: tool({
    description:
      "Pair with a read-only reviewer: start (needs model and effort), send, end. The rest is continuous pairing.",
    effect: "starts",
    input: {
      action: z.enum(["start", "send", "end", "status", "on", "off", "pause", "resume", "ack"]),
      text: described(text, "The task, message or reason"),
      id: described(text, "A pairing or finding"),
      agent: described(text, "codex or grok"),
      ...shared,
      gate: flag,
      wait: flag,
      yes: described(flag, "The user agreed to the returned terms"),
    },
    run: async (args, call) => (await calls()).pairCall(args, call),
  }),
};
