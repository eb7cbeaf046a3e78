import { isatty } from "node:tty";
import { usageError } from "../errors.ts";
import { readText } from "../text/read-text.ts";
import { tell } from "./output.ts";

/** Text from the arguments, from standard input for `-`, or from `--file`. */
export async function readInput(words: string[], file: string | undefined, what: string): Promise<string> {
  if (file !== undefined && words.length > 0)
    throw usageError(`${what} is given both as text and by --file.`, "Keep one of them.");
  const path = file ?? (words.length === 1 && words[0] === "-" ? "-" : undefined);
  if (path === undefined) return words.join(" ");
  if (path === "-" && isatty(0)) tell("Type the text, then press Ctrl-D.");
  return readText(path, what);
}
