import { appendFileSync, closeSync, openSync, readSync, statSync } from "node:fs";
import { jobFile } from "../store/paths.ts";

export interface LogEntry {
  at: string;
  /** A tool's kind, or one of: message, denied, phase, progress, warning. */
  kind: string;
  text: string;
}

const MAX_ENTRY_LENGTH = 20_000;

export function logFile(id: string): string {
  return jobFile(id, "log");
}

export function appendLog(id: string, kind: string, text: string): void {
  const kept = text.length > MAX_ENTRY_LENGTH ? `${text.slice(0, MAX_ENTRY_LENGTH)}… (cut; see --raw)` : text;
  const entry: LogEntry = { at: new Date().toISOString(), kind, text: kept };
  appendFileSync(logFile(id), `${JSON.stringify(entry)}\n`);
}

/** Each call gives the entries written since the last one. */
export function logReader(id: string): () => Promise<LogEntry[]> {
  let offset = 0;
  return async () => {
    const bytes = await Bun.file(logFile(id)).slice(offset).bytes();
    const whole = bytes.subarray(0, bytes.lastIndexOf(0x0a) + 1);
    offset += whole.length;
    return Bun.JSONL.parseChunk(whole).values as LogEntry[];
  };
}

/** The entries that the log ends with, in the same time however long it is. */
export function logTail(id: string, mostBytes = 64 * 1024): LogEntry[] {
  const size = statSync(logFile(id), { throwIfNoEntry: false })?.size;
  if (!size) return [];
  const bytes = Buffer.alloc(Math.min(size, mostBytes));
  const descriptor = openSync(logFile(id), "r");
  try {
    readSync(descriptor, bytes, 0, bytes.length, size - bytes.length);
  } finally {
    closeSync(descriptor);
  }
  const start = size > bytes.length ? bytes.indexOf(0x0a) + 1 : 0;
  return Bun.JSONL.parseChunk(bytes.subarray(start, bytes.lastIndexOf(0x0a) + 1)).values as LogEntry[];
}
