import { execute, row, rows, transaction } from "./database.ts";

export interface Documents<T> {
  get(key: string): T | undefined;
  all(): T[];
  set(key: string, value: T): void;
  /** Reads and writes in one transaction. */
  change(key: string, next: (current: T | undefined) => T): T;
  remove(key: string): void;
}

/** Small JSON values of one kind, for state that is not a job. */
export function documents<T>(kind: string): Documents<T> {
  const get = (key: string): T | undefined => {
    const found = row<{ value: string }>("SELECT value FROM documents WHERE kind = ? AND key = ?", kind, key);
    return found && JSON.parse(found.value);
  };
  const set = (key: string, value: T): void =>
    execute("INSERT OR REPLACE INTO documents VALUES (?, ?, ?)", kind, key, JSON.stringify(value));
  return {
    get,
    set,
    all: () =>
      rows<{ value: string }>("SELECT value FROM documents WHERE kind = ?", kind).map(({ value }) =>
        JSON.parse(value),
      ),
    change: (key, next) =>
      transaction(() => {
        const value = next(get(key));
        set(key, value);
        return value;
      }),
    remove: (key) => execute("DELETE FROM documents WHERE kind = ? AND key = ?", kind, key),
  };
}
