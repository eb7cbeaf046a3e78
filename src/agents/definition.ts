import type { Adapter, Reading } from "./adapter.ts";
import type { Turn, TurnOptions } from "./types.ts";
import type { Vendor } from "./vendor.ts";

/**
 * All that the rest of claudor knows of one agent. Every command imports every definition, so each holds only
 * facts and small functions, and leaves the rest to `load`.
 */
export interface AgentDefinition {
  label: string;
  /** Whose models it runs. Null for an agent that sells every vendor's. */
  vendor: Vendor | null;
  /** Its name as a value of `--harness`. */
  harness: string;
  /** Null leaves the choice to the agent's own configuration, which only a program has. */
  defaultModel: string | null;
  /** The levels that `--effort` takes. When effort is part of the model id, what to do in place of the flag. */
  efforts: string[] | { advice(model: string, effort: string): string };
  capabilities: Capabilities;
  variables: Variables;
  /** Null for an API. */
  program: Program | null;
  /** What `route` knows of it. Null keeps it out of the recommendations. */
  routing: Routing | null;
  /** Commands, or short instructions, for an error's fix. */
  install: string;
  signIn: string;
  listModels: string;
  /** A program's adapter, or the function that runs one turn against an API. */
  load(): Promise<Adapter | ((turn: Turn, options: TurnOptions) => Promise<Reading>)>;
}

export interface Capabilities {
  /** Whether it can edit files at all. */
  writes: boolean;
  /** How it reads files. Only a tool's calls say which ones; a shell is kept from writing by its sandbox. */
  reads: "tool" | "shell" | "nothing";
  /** Whether it can use MCP tools while read-only. */
  readOnlyMcp: boolean;
  /** Whether its turns say how much of the subscription is used. */
  reportsQuota?: boolean;
  /** Whether its usage is a total for the session, so that a later turn counts an interrupted one. */
  sumsUsage?: boolean;
  /** Why `--allow-run` cannot work, if it cannot. */
  noAllowRun?: string;
}

export interface Variables {
  /** Its vendor's variables, which no other vendor's agent gets. */
  own: RegExp;
  /** The one that holds an API key. */
  key: string;
  /** Others that hold a key, and that it prefers. */
  otherKeys?: string[];
  /** Others that users commonly set for it, which a host must be told to pass on. */
  usual?: string[];
  /** A settings file in which `env_key` can name more. */
  namedIn?(): string;
  /** What it sets for its commands to describe their session, which would be wrong in any other. */
  sessionMarkers?: RegExp;
}

export interface Program {
  /** Its name on PATH. */
  command: string;
  /** A second name that other programs use too, and the `--version` that tells this one from them. */
  alias?: { command: string; version: RegExp };
  /** The oldest version that works, and the command that upgrades it. */
  oldest?: { version: string; upgrade: string };
  /** Why it would find no login here although the user has one, if that may be so. */
  hiddenLogin?(): { message: string; fix: string } | null;
  /** Repository files that it would load below --allow-all, and that no flag turns off. */
  projectConfig: string[];
  /** Where the user's own settings may be, which a project's commands must not write. */
  settingsFolders(): (string | undefined)[];
  sandbox: Sandbox;
  /** Why the program refuses to load the user's own settings, in its words. */
  settingsFault?(ask: Ask): Promise<string | undefined>;
  /** Asks the program who is signed in. It calls no model. */
  probe(ask: Ask, hasKey: boolean): Promise<Account>;
}

export interface Sandbox {
  /** What it needs on Linux, where macOS has Seatbelt. Null for an agent that brings its own. */
  needs: "landlock" | { programs: string[] } | null;
  /** Arguments with which the agent starts its sandbox, and calls no model. */
  trial?: string[];
  /** Whether it has no way to hide a path from a command. */
  readsAll?: boolean;
  /** The files that it keeps in the workspace during a turn, which are not the job's work. */
  placeholders?(place: Pick<Turn, "root" | "cwd">): string[];
}

export interface Routing {
  /** Models worth a recommendation besides the user's own choice. */
  known: { model: string; minutes: [least: number, most: number]; deep: boolean }[];
  /** The models that a subscription's included usage covers. */
  included?: RegExp;
}

/** Runs the program with these arguments. */
export type Ask = (...args: string[]) => Promise<{ text: string; ok: boolean }>;

export interface Account {
  /** Null when the agent would not say. A key counts, though only a model call could show that it is valid. */
  signedIn: boolean | null;
  /** What pays for a turn. `provider` is a cloud or gateway in the agent's own configuration. */
  billing: "api_key" | "subscription" | "provider" | null;
  /** The model ids for this account, if the agent lists them. */
  models: string[] | null;
  /** The unset variable from which the user's own provider takes its key. */
  missingKey?: string;
  /** It has a stored login, which has run out and cannot be renewed. */
  expired?: true;
}

export const SIGNED_OUT: Account = { signedIn: false, billing: null, models: null };
export const EXPIRED: Account = { ...SIGNED_OUT, expired: true };
export const UNKNOWN: Account = { ...SIGNED_OUT, signedIn: null };

export function paidBy(billing: Account["billing"]): Account {
  return { signedIn: true, billing, models: null };
}

export const UP_TO_XHIGH = ["low", "medium", "high", "xhigh"];

/** Other agents borrow Claude Code's hooks and permissions from these. */
export const CLAUDE_SETTINGS = [".claude/settings.json", ".claude/settings.local.json"];
