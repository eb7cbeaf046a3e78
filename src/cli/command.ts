import type { ExitCode } from "../errors.ts";
import type { FlagsOf, Operation } from "../operations/operation.ts";

export interface Invocation<F> {
  args: string[];
  flags: F;
  cwd: string;
  json: boolean;
  /** Runs another command, whose output is then this one's. */
  runCli(argv: string[]): Promise<ExitCode>;
}

/** A thin shell around a library function: it calls and renders. */
interface Behaviour<F, Data> {
  /** For commands that must work, or stay quick, without opening the store first. */
  standalone?: true;
  /** For text that is data, or has code in it. Any other is wrapped on a terminal. */
  verbatim?: true;
  run(invocation: Invocation<F>): Data | Promise<Data>;
  /** Null prints nothing. */
  text(data: Data, invocation: Invocation<F>): string | Blob | null | Promise<string | Blob | null>;
  /** By default, the data itself. Undefined prints nothing. */
  json?(data: Data, invocation: Invocation<F>): unknown;
  exit?(data: Data, invocation: Invocation<F>): ExitCode;
}

export interface Command extends Behaviour<object, unknown> {
  operation: Operation;
}

export function command<const O extends Operation, Data>(
  operation: O,
  behaviour: Behaviour<FlagsOf<O>, Data>,
): Command {
  return { operation, ...behaviour } as Command;
}
