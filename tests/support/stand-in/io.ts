import { readFileSync, writeSync } from "node:fs";

/** Writes all of it before returning, so that an exit right afterwards loses nothing. */
export function print(text: string, fd = 1): void {
  const bytes = Buffer.from(`${text}\n`);
  for (let sent = 0; sent < bytes.length; ) {
    try {
      sent += writeSync(fd, bytes, sent);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
      Bun.sleepSync(1);
    }
  }
}

export function die(message: string): never {
  print(message, 2);
  process.exit(1);
}

/** Undefined for a missing or invalid file, which Cursor treats alike. */
export function readJson<Value>(path: string): Value | undefined {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}
