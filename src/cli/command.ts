import type { ExitCode } from "../errors.ts";

export interface Flag {
  help: string;
  /** What the value is called in the help. Without it the flag is a switch, which `--no-NAME` turns off. */
  value?: string;
  /** May be repeated. With "words", each plain word that follows is a value too. */
  many?: true | "words";
}

export type Flags = Record<string, Flag>;

/** Declared as `allowRun`, typed as `--allow-run`. Values stay text. */
export type Values<F extends Flags> = {
  [K in keyof F]?: F[K] extends { many: unknown }
    ? string[]
    : F[K] extends { value: string }
      ? string
      : boolean;
};

export interface Invocation<F extends Flags> {
  args: string[];
  flags: Values<F>;
  cwd: string;
  json: boolean;
  /** For a command that lists or runs the others, and cannot import the table that imports it. */
  cli: { groups: CommandGroups; run(argv: string[]): Promise<ExitCode> };
}

export type LoadCommand = () => Promise<{ default: Command }>;
export type CommandGroups = Record<string, Record<string, LoadCommand>>;

/** A thin shell around a library function: it parses, calls and renders. */
export interface Command<F extends Flags = Flags, Data = unknown> {
  summary: string;
  /** `<name>` is required, `[name]` is optional, and `...` takes the rest: `<id> [...text]`. */
  args?: string;
  flags?: F;
  /** Without the leading `claudor`. */
  examples: [string, ...string[]];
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

export function command<const F extends Flags, Data>(declared: Command<F, Data>): Command {
  return declared as unknown as Command;
}

export const COMMON_FLAGS = {
  json: { help: "Print one JSON value" },
  host: { value: "host", help: "Who is asking: claude, cursor or shell" },
  help: { help: "Show this help" },
} as const satisfies Flags;

export const HOST_FLAG = { host: COMMON_FLAGS.host };

export function flagName(key: string): string {
  return key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** The flags that the help, the completions and the manual show. */
export function listedFlags({ flags }: Command): [key: string, flag: Flag][] {
  return Object.entries({ ...flags, json: COMMON_FLAGS.json });
}
