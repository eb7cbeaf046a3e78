// Every operation. To run just one, import its group instead.
import type { Caller } from "../config/host.ts";
import { HOSTS_AND_SETTINGS } from "./hosts.ts";
import { JOBS } from "./jobs.ts";
import { LOOP } from "./loop.ts";
import type { FlagsOf, Operation, Operations } from "./operation.ts";
import { PAIR } from "./pair.ts";

/** Under the headings of the help. */
export const OPERATION_GROUPS: Record<string, Operations> = {
  Jobs: JOBS,
  "Review loop": LOOP,
  Pairing: PAIR,
  "Hosts and settings": HOSTS_AND_SETTINGS,
};

export type Declared = typeof JOBS & typeof LOOP & typeof PAIR & typeof HOSTS_AND_SETTINGS;
export type OperationName = keyof Declared;

export const OPERATIONS: Record<OperationName, Operation> = {
  ...JOBS,
  ...LOOP,
  ...PAIR,
  ...HOSTS_AND_SETTINGS,
};

/** What an operation's function takes: its flags, and who is asking. */
export type Options<Name extends OperationName> = FlagsOf<Declared[Name]> & Caller;

/** The first of these names that an operation has. */
export function findOperation(...names: string[]): OperationName | undefined {
  return names.find((name): name is OperationName => Object.hasOwn(OPERATIONS, name));
}
