import { type Advice, inCliWords, StoredAdvice } from "./advice.ts";
import * as s from "./schema.ts";

/** What a job record and `--json` say about a failure. The code is stable; the fix is ready to follow. */
export const Failure = s.object({
  code: s.string,
  message: s.string,
  /** In the command line's words. */
  fix: s.string,
  /** The same as data, if it names an action. `--json` leaves it out. */
  advice: s.optional(StoredAdvice),
  /** When a quota comes back, in the vendor's words or as an ISO time. */
  resets_at: s.optional(s.string),
});
export type Failure = s.Infer<typeof Failure>;

export const EXIT = { ok: 0, failed: 1, usage: 2, no: 3, running: 4 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** A failure that the user can act on. Anything else that is thrown is our bug. */
export class ClaudorError extends Error {
  readonly code: string;
  readonly fix: Advice;
  readonly exit: ExitCode;
  /** More fields for `--json`, such as `resets_at` or the files in conflict. */
  readonly extra: object;

  static from({ code, message, fix, advice, ...extra }: Failure): ClaudorError {
    return new ClaudorError(code, message, { fix: advice ?? fix, extra });
  }

  constructor(
    code: string,
    message: string,
    { fix, exit = EXIT.failed, extra = {} }: { fix: Advice; exit?: ExitCode; extra?: object },
  ) {
    super(message);
    this.code = code;
    this.fix = fix;
    this.exit = exit;
    this.extra = extra;
  }
}

export function usageError(message: string, fix: Advice): ClaudorError {
  return new ClaudorError("usage", message, { fix, exit: EXIT.usage });
}

/** A failure's fix, as words and as data. */
export function fixed(said: Advice): Pick<Failure, "fix" | "advice"> {
  return { fix: inCliWords(said), advice: typeof said === "string" ? undefined : said };
}

export function adviceOf({ fix, advice }: Pick<Failure, "fix" | "advice">): Advice {
  return advice ?? fix;
}

/** Describes anything thrown, naming the machine's faults as such. */
export function toFailure(error: unknown): Failure {
  if (error instanceof ClaudorError)
    return { code: error.code, message: error.message, ...fixed(error.fix), ...error.extra };
  const message = error instanceof Error ? error.message : String(error);
  const code = String((error as { code?: unknown } | null)?.code);
  if (/^(ENOSPC|EDQUOT|SQLITE_FULL)/.test(code)) {
    return {
      code: "disk_full",
      message: `The disk is full (${message}).`,
      fix: "Free some space and try again.",
    };
  }
  if (/^(EROFS|EACCES|EPERM)/.test(code)) {
    return { code: "not_permitted", message, fix: "Check the owner and permissions of that path." };
  }
  return { code: "internal", message, fix: "This is a bug in claudor; please report it." };
}
