// An operation's input, as plain data. The CLI's parser and help, the completions, the reference, the MCP tools
// and the types that the features take all come from it.

/** How an MCP tool takes an input. */
export interface McpForm {
  /** By default, the input's key in snake case. */
  name?: string;
  /** Every model that has the server reads this, so give it only where the name is not enough. */
  about?: string;
  required?: true;
  /**
   * The server runs outside the host's sandbox, so a tool must not reach what the host could not.
   * - `configured-proof`: a switch for the user's own command.
   * - `only-on`: false counts as not given, so that it cannot lift a setting.
   * - `project-file`: inside the project, and not named like a secret.
   */
  guard?: "configured-proof" | "only-on" | "project-file";
}

export interface Flag {
  help: string;
  /** What the value is called in the help. Without it the flag is a switch, which `--no-NAME` turns off. */
  value?: string;
  /** As it is typed, where that is not its key in kebab case. */
  name?: string;
  /** One letter, where another program has taught it. */
  short?: string;
  /** May be repeated. With "words", each plain word that follows is a value too. */
  many?: true | "words";
  /** The only values that it takes. */
  choices?: readonly string[];
  /** What to complete a value to, where there are no `choices`. */
  offer?: Offer;
  /** MCP takes a number. The feature still gets text, which it checks as it does a setting's. */
  number?: true;
  /** Without this, MCP does not have it. Never give it to a command, a program's path or wider access. */
  mcp?: true | McpForm;
}

export type Offer = "files" | "jobs" | "settings" | readonly string[];

/** Which jobs an id that is left out can mean; see jobs/fitting.ts. */
export type Fit = "shown" | "awaited" | "continued" | "change" | "active" | "applied";

export interface Argument extends Pick<Flag, "offer" | "mcp"> {
  required?: true;
  /** The command line may leave this id out, if just one such job fits. */
  fits?: Fit;
  /** Takes all the words that are left. */
  rest?: true;
}

export type Flags = Record<string, Flag>;

export interface Operation {
  summary: string;
  /** In order. */
  args?: Record<string, Argument>;
  flags?: Flags;
  /** What only a tool needs, since its time and its reply's length are limited. */
  mcpOnly?: Flags;
  /** Without the leading `claudor`. */
  examples: readonly [string, ...string[]];
}

/** By name, which may have two words. */
export type Operations = Record<string, Operation>;

/** Declared as `allowRun`, typed as `--allow-run`. Values stay text. */
export type Values<F> = {
  -readonly [K in keyof F]?: F[K] extends { many: unknown }
    ? string[]
    : F[K] extends { choices: readonly (infer Choice)[] }
      ? Choice
      : F[K] extends { value: string }
        ? string
        : boolean;
};

export type FlagsOf<O> = O extends { flags: infer F } ? Values<F> : Record<never, never>;

export function outsideMcp<F extends Flags>(flags: F): F {
  return Object.fromEntries(Object.entries(flags).map(([key, { mcp, ...flag }]) => [key, flag])) as F;
}

export function flagName(key: string, { name }: Flag): string {
  return name ?? key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** One for each argument: `<id>` is required, `[id]` is optional, and `...` takes the rest. */
export function argumentUsage({ args = {} }: Operation): string[] {
  return Object.entries(args).map(([key, { required, fits, rest }]) => {
    const name = rest ? `...${key}` : key;
    return required && !fits ? `<${name}>` : `[${name}]`;
  });
}

export function usageOf(name: string, operation: Operation): string {
  return [name, ...argumentUsage(operation)].join(" ");
}
