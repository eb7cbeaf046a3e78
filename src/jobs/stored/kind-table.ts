// The engine names no kind of job. features/kinds.ts tells it what the records of each hold.
import type { Schema } from "../../schema.ts";

type KindTable = Record<string, Record<"role" | "params" | "result", Schema<unknown>>>;

let table: KindTable | undefined;
let load: (() => void) | undefined;

export function declareKinds(kinds: KindTable): void {
  table = kinds;
}

/** Most hooks and many commands read no record, so the first that is read may have to load the table. */
export function loadKindsWith(loader: () => void): void {
  load = loader;
}

export function kindTable(): KindTable {
  if (!table) load?.();
  if (!table) throw new Error("No kinds of job are declared.");
  return table;
}
