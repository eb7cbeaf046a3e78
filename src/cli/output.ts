import { isatty } from "node:tty";

export const onTerminal = (): boolean => isatty(1);

/** Results. Text gets a closing newline; a Blob goes out byte for byte. */
export async function print(result: string | Blob): Promise<void> {
  // The console writes without setting up process.stdout, which would cost more than most commands.
  if (typeof result === "string") return console.log(result);
  try {
    await Bun.write(Bun.stdout, result);
  } catch (error) {
    // The reader has seen enough, as `head` does.
    if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
  }
}

/** Progress and hints. */
export function tell(text: string): void {
  writeError(`${text}\n`);
}

export function writeError(text: string): void {
  Bun.write(Bun.stderr, text).catch(() => {});
}

export function terminalWidth(): number | undefined {
  return onTerminal() ? process.stdout.columns || undefined : undefined;
}
