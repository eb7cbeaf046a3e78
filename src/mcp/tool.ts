// A tool runs one operation, or one of several. Its arguments are the inputs that those declare for MCP.
import * as z from "zod/mini";
import type { Caller } from "../config/host.ts";
import { type Declared, OPERATIONS, type OperationName, type Options } from "../operations/catalog.ts";
import type { Argument, Flag, McpForm, Operation, Values } from "../operations/operation.ts";

export interface Call {
  /** The checked `project` argument, and the host. */
  caller: Caller;
  /** Aborts when the client cancels this call. A client that merely goes away cancels nothing. */
  cancelled: AbortSignal;
  /** Aborts when waiting must stop: on a cancel, a closed connection, or before the host's time limit. */
  over: AbortSignal;
}

type ArgumentsOf<O> = O extends { args: infer A }
  ? { [K in keyof A]: A[K] extends { rest: true } | { required: true } ? string : string | undefined }
  : unknown;

type McpOnly<O> = O extends { mcpOnly: infer F } ? Values<F> : unknown;

/** What each operation does when a tool runs it. The result is the reply. */
export type Calls = {
  [Name in OperationName]: (
    input: Options<Name> & ArgumentsOf<Declared[Name]> & McpOnly<Declared[Name]>,
    call: Call,
  ) => Promise<string>;
};

export interface Step<Name extends OperationName = OperationName> {
  op: Name;
  /** A switch that the step turns on. */
  on?: string;
}

interface ToolDeclaration<Name extends OperationName> {
  /** Every model that has the server reads this and the schema, so keep both short. */
  description: string;
  /** `starts` spends quota outside the host's sandbox, and `changes` edits files. Neither is ever pre-approved. */
  effect: "reads" | "starts" | "changes";
  /** What it runs when no step is named. */
  op?: Name;
  /** `by` is the argument that names one. */
  steps?: { by: string; named: Record<string, Step<Name>> };
  /** Imported on a call, so that listing the tools loads no feature. */
  calls(): Promise<{ default: Pick<Calls, NoInfer<Name>> }>;
}

export interface Tool extends Omit<ToolDeclaration<OperationName>, "calls"> {
  calls(): Promise<{ default: Partial<Calls> }>;
  /** Every tool also takes `project`. */
  input: z.core.$ZodShape;
}

export interface Parameter extends Partial<Omit<Flag, "mcp">>, Omit<Argument, "mcp">, McpForm {
  /** As the operation declares it. */
  key: string;
  /** As the tool takes it. */
  name: string;
}

export function parametersOf({ args = {}, flags, mcpOnly }: Operation): Parameter[] {
  const texts = Object.entries(args).map(([key, argument]) => [key, { ...argument, value: key }] as const);
  return [...texts, ...Object.entries({ ...flags, ...mcpOnly })].flatMap(([key, { mcp, ...input }]) => {
    const name = key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    return mcp ? [{ ...input, key, name, ...(mcp === true ? {} : mcp) }] : [];
  });
}

export function tool<Name extends OperationName>(declared: ToolDeclaration<Name>): Tool {
  const { op, steps } = declared;
  const names = [...(op ? [op] : []), ...Object.values(steps?.named ?? {}).map((step) => step.op)];
  const parameters = names.flatMap((name) => parametersOf(OPERATIONS[name]));
  const input: Record<string, z.ZodMiniType> = {};
  if (steps) {
    const step = z.enum(Object.keys(steps.named));
    input[steps.by] = op ? z.optional(step) : step;
  }
  for (const parameter of parameters) {
    const requiredBy = parameters.filter(({ name, required }) => name === parameter.name && required);
    input[parameter.name] ??= schemaOf(parameter, requiredBy.length === names.length);
  }
  return { ...declared, input };
}

function schemaOf(parameter: Parameter, required: boolean): z.ZodMiniType {
  const schema = required ? typeOf(parameter) : z.optional(typeOf(parameter));
  return parameter.about ? schema.check(z.describe(parameter.about)) : schema;
}

function typeOf({ value, guard, many, number, choices }: Parameter): z.ZodMiniType {
  if (!value || guard === "configured-proof") return z.boolean();
  if (many) return z.array(z.string());
  if (number) return z.number();
  return choices ? z.enum(choices) : z.string();
}

export function inputSchema({ input }: Tool): z.ZodMiniType {
  return z.strictObject({ project: z.string(), ...input });
}
