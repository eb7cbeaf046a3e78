import { parseJson, type Schema } from "../schema.ts";
import { reportDamage } from "./damage.ts";
import { execute, row, rows, transaction } from "./database.ts";

/** A damaged document reads as none. Before it is replaced or removed, it is copied to `damaged_documents`. */
export interface Documents<T> {
  get(key: string): T | undefined;
  all(): T[];
  /** The keys of damaged documents too. */
  keys(): string[];
  set(key: string, value: T): void;
  /** Reads and writes in one transaction. */
  change(key: string, next: (current: T | undefined) => T): T;
  remove(key: string): void;
}

interface Stored {
  key: string;
  value: string;
}

/** Small JSON values of one kind, for state that is not a job. `fix` is for the user when one is damaged. */
export function documents<T>(kind: string, schema: Schema<T>, fix: string): Documents<T> {
  const SELECT = "SELECT key, value FROM documents WHERE kind = ?";
  const find = (key: string): Stored | undefined => row(`${SELECT} AND key = ?`, kind, key);
  const parse = ({ key, value }: Stored): T | undefined => {
    const parsed = parseJson(schema, value);
    if ("value" in parsed) return parsed.value;
    reportDamage(`The ${kind} record "${key}"`, parsed.damage, fix);
    return undefined;
  };
  /** Returns what is about to be overwritten. */
  const release = (key: string): T | undefined => {
    const found = find(key);
    const current = found && parse(found);
    if (found && current === undefined)
      execute("INSERT INTO damaged_documents VALUES (?, ?, ?, ?)", kind, key, found.value, Date.now());
    return current;
  };
  const change: Documents<T>["change"] = (key, next) =>
    transaction(() => {
      const value = next(release(key));
      execute("INSERT OR REPLACE INTO documents VALUES (?, ?, ?)", kind, key, JSON.stringify(value));
      return value;
    });
  return {
    get(key) {
      const found = find(key);
      return found && parse(found);
    },
    all: () =>
      rows<Stored>(SELECT, kind).flatMap((found) => [parse(found)].filter((value) => value !== undefined)),
    keys: () => rows<Stored>(SELECT, kind).map(({ key }) => key),
    set: (key, value) => void change(key, () => value),
    change,
    remove: (key) =>
      transaction(() => {
        release(key);
        execute("DELETE FROM documents WHERE kind = ? AND key = ?", kind, key);
      }),
  };
}
