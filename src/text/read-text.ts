import { usageError } from "../errors.ts";

/** The largest task, plan or feedback. No model takes a tenth of it. */
const MAX_TEXT_BYTES = 16 * 1024 * 1024;

export function checkTextSize(bytes: number, what: string): void {
  if (bytes <= MAX_TEXT_BYTES) return;
  throw usageError(
    `${what} is over the limit of 16 MB.`,
    "Put the bulk in a file in the project, and name it.",
  );
}

/** Reads a file that a user saved, or standard input for `-`. `what` names it in errors: "The plan". */
export async function readText(path: string, what: string): Promise<string> {
  return decodeText(await readBytes(path, what), path === "-" ? what : `${what} ${path}`);
}

export async function readBytes(path: string, what: string): Promise<Uint8Array> {
  const source = path === "-" ? Bun.stdin : Bun.file(path);
  const bytes = await source
    .slice(0, MAX_TEXT_BYTES + 1)
    .bytes()
    .catch(({ code, message }: NodeJS.ErrnoException) => {
      const cause =
        code === "ENOENT"
          ? "does not exist"
          : code === "EISDIR"
            ? "is a folder"
            : `is unreadable (${message})`;
      throw usageError(`${what} ${path} ${cause}.`, "Check the path.");
    });
  checkTextSize(bytes.length, what);
  return bytes;
}

/** Drops a byte order mark. Other encodings are refused, because a guess would garble the text. */
export function decodeText(bytes: Uint8Array, what: string): string {
  try {
    // UTF-16 without its mark is valid UTF-8, full of zero bytes.
    if (!bytes.includes(0)) return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {}
  throw usageError(`${what} is not UTF-8 text.`, "Save it with the UTF-8 encoding.");
}
