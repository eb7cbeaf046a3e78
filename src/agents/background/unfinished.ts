// The notes on commands that did not end, which hold back an unread apply.
export const CUT_SHORT_NOTE = "The agent did not wait for a background command, which was cut short: ";

export const STILL_RUNNING_NOTE =
  "A command was still running in the job's copy, and was not stopped, since it may be yours: ";

/** For a follow-up, until its agent has changed a file or run the command again. */
export const CARRIED_NOTE = "A command of an earlier turn did not end, and no turn has taken up its work: ";

export function unfinishedCommands(warnings: string[]): string[] {
  const commands = [CUT_SHORT_NOTE, STILL_RUNNING_NOTE, CARRIED_NOTE].flatMap((start) =>
    warnings.flatMap((note) => note.split(start)[1] ?? []),
  );
  return [...new Set(commands)];
}
