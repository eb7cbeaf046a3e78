import { ClaudorError, toFailure } from "../errors.ts";
import { shellQuote } from "../text/shell-quote.ts";
import { stateHome, storePath } from "./paths.ts";

/** Whether a failure means that nothing can be recorded now, though the store can still be read. */
export function isUnwritable(error: unknown): boolean {
  return ["store_unwritable", "disk_full"].includes(toFailure(error).code);
}

export function corrupt(cause: string): ClaudorError {
  const path = shellQuote(storePath());
  return new ClaudorError("store_corrupt", `The store ${path} is damaged: ${cause}.`, {
    fix: `Restore it, or move ${path}* aside to start afresh. Each job's change is also in jobs/<job id>/change.patch beside it.`,
  });
}

/** Puts what SQLite or the file system threw in the user's terms. */
export function explain(error: unknown): unknown {
  const { code = "", message } = error as NodeJS.ErrnoException;
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) return corrupt(message);
  if (/^(SQLITE_(READONLY|CANTOPEN|IOERR|PERM)|EROFS|EACCES|EPERM|ENOTDIR|EEXIST)/.test(code)) {
    return new ClaudorError("store_unwritable", `Cannot write to ${stateHome()}: ${message}.`, {
      fix: "Check its permissions and free space, or set CLAUDOR_HOME. In a host's sandbox, use claudor's MCP tools.",
    });
  }
  return error;
}
