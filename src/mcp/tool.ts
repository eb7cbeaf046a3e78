import * as z from "zod/mini";
import type { Caller } from "../config/host.ts";

export interface Call {
  /** The checked `project` argument, and the host. */
  caller: Caller;
  /** Aborts when the client cancels this call. A client that merely goes away cancels nothing. */
  cancelled: AbortSignal;
  /** Aborts when waiting must stop: on a cancel, a closed connection, or before the host's time limit. */
  over: AbortSignal;
}

/** Every tool also takes `project`. Arguments never carry a command, a program's path or wider access. */
export interface Tool<Shape extends z.core.$ZodShape = z.core.$ZodShape> {
  /** Every model that has the server reads this and the schema, so keep both short. */
  description: string;
  /** `starts` spends quota outside the host's sandbox, and `changes` edits files. Neither is ever pre-approved. */
  effect: "reads" | "starts" | "changes";
  input: Shape;
  /** Import the implementation here, so that listing the tools loads none of it. */
  run(args: z.output<z.ZodMiniObject<Shape>>, call: Call): Promise<string>;
}

export function tool<Shape extends z.core.$ZodShape>(declared: Tool<Shape>): Tool {
  return declared as unknown as Tool;
}

export const text = z.optional(z.string());
export const flag = z.optional(z.boolean());

export function described<Schema extends z.ZodMiniType>(schema: Schema, description: string): Schema {
  return schema.check(z.describe(description));
}

export function inputSchema({ input }: Tool): z.ZodMiniType {
  return z.strictObject({ project: z.string(), ...input });
}
