// Written by descriptor: setting up process.stdout would cost more than most commands, the console hides a
// failed write, and Bun.write takes a redirected file for its own and writes over what is in it.
import { writeSync } from "node:fs";
import { isatty } from "node:tty";
import { wrap } from "../render/wrap.ts";

export const onTerminal = (): boolean => isatty(1);

/** Results. Text gets a closing newline; a Blob goes out byte for byte. */
export async function print(result: string | Blob): Promise<void> {
  try {
    if (typeof result === "string") writeAll(1, Buffer.from(`${result}\n`));
    else for await (const chunk of result.stream()) writeAll(1, chunk);
  } catch (error) {
    // The reader has seen enough, as `head` does.
    if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
  }
}

/** A result in words. */
export function say(text: string): Promise<void> {
  return print(wrap(text, terminalWidth()));
}

/** Progress and hints. */
export function tell(text: string): void {
  writeError(`${wrap(text, isatty(2) ? process.stderr.columns : undefined)}\n`);
}

export function writeError(text: string): void {
  try {
    writeAll(2, Buffer.from(text));
  } catch {
    // There is nowhere left to say so.
  }
}

function writeAll(descriptor: number, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      // Whoever made the pipe may have made it non-blocking.
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
      Bun.sleepSync(1);
    }
  }
}

export function terminalWidth(): number | undefined {
  return onTerminal() ? process.stdout.columns || undefined : undefined;
}
