// The engine names no kind of job. start.ts tells it where to find what the records of each hold.
import type { Schema } from "../../schema.ts";

type KindTable = Record<string, Record<"role" | "params" | "result", Schema<unknown>>>;

let load = (): KindTable => ({});
let table: KindTable | undefined;

/** The table is loaded for the first record that is read, since most hooks and many commands read none. */
export function declareKinds(loader: () => KindTable): void {
  load = loader;
}

export function kindTable(): KindTable {
  table ??= load();
  return table;
}
