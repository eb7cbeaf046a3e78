import { appendFileSync, closeSync, fstatSync, openSync } from "node:fs";

export const LOG_LIMIT_BYTES = 256 * 1024 * 1024;
const TAIL_BYTES = 16 * 1024;

export interface OutputLog extends Disposable {
  append(output: string | Uint8Array): void;
}

/** Appends to a private file until it reaches `limit`, so that a runaway program cannot fill the disk. */
export function openLog(path: string, { limit = LOG_LIMIT_BYTES, onFull = () => {} } = {}): OutputLog {
  const file = openSync(path, "a", 0o600);
  let size = fstatSync(file).size;
  return {
    append(output) {
      if (size > limit) return;
      size += Buffer.byteLength(output);
      appendFileSync(file, output);
      if (size <= limit) return;
      appendFileSync(file, "\n[claudor: this log is full; later output is not recorded]\n");
      onFull();
    },
    [Symbol.dispose]: () => closeSync(file),
  };
}

/** Keeps the last 16 KB of what it is given. */
export function outputTail(): { append(output: string | Uint8Array): void; text(): string } {
  let kept = Buffer.alloc(0);
  return {
    append(output) {
      kept = Buffer.concat([kept, Buffer.from(output.slice(-TAIL_BYTES))]).subarray(-TAIL_BYTES);
    },
    text: () => kept.toString(),
  };
}
