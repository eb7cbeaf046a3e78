// What is stored but cannot be read is reported and passed over. It is never deleted.
import { ClaudorError } from "../errors.ts";
import { printable } from "../text/printable.ts";

export function damaged(what: string, damage: string, fix: string): ClaudorError {
  return new ClaudorError("record_damaged", printable(`${what} is damaged: ${damage}.`), { fix });
}

const reported = new Set<string>();

/** On stderr, so that the output of a command that goes on without the record is as usual. */
export function reportDamage(what: string, damage: string, fix: string): void {
  if (reported.has(what)) return;
  reported.add(what);
  console.warn(printable(`claudor: ${what} is damaged and was skipped: ${damage}. ${fix}`));
}

/** SQL for a value in a JSON column. SQLite would fail the whole query over one row that is not JSON. */
export function jsonAt(column: string, path: string): string {
  return `iif(json_valid(${column}), ${column} ->> '$.${path}', NULL)`;
}
