// Claude Code's and Codex's sandboxes on Linux kill what a command detached as soon as that command ends, and say
// nothing. So the command's shell, if it is leaving something behind, waits until we have looked.
import { mkdirSync, readdirSync, rmdirSync, watch } from "node:fs";
import { join } from "node:path";
import { inHome, writePrivate } from "../../store/files.ts";
import { shellQuote } from "../../text/shell-quote.ts";

/** Set for whatever one command starts. */
export const COMMAND_MARK = "CLAUDOR_COMMAND";

/** The name of the process in which a shell waits. */
export const WAITER = "claudor-waits";

const WAIT = `mkdir "$1" || exit; n=0; while [ -d "$1" ] && [ $((n += 1)) -lt 100 ]; do sleep 0.05; done`;

/** For bash and zsh, before a command. With no `folder` to signal in, it only marks. */
export function commandPrologue(folder: string | undefined): string {
  const mark = `export ${COMMAND_MARK}=$$-$RANDOM-$RANDOM\n`;
  if (!folder) return mark;
  const entry = `"${COMMAND_MARK}=$${COMMAND_MARK}"`;
  // In a sandbox with process ids of its own, which start from 1, a later one is this command's, marked or not.
  const findLater = `claudor_later=; [ $$ -gt 99 ] || for p in /proc/[0-9]*; do [ "\${p#/proc/}" -le $$ ] || claudor_later=1; done`;
  const isLeaving = `[ -n "$claudor_later$(jobs -rp)" ] || command -p grep -qszx ${entry} /proc/[0-9]*/environ`;
  const wait = `command -p sh -c ${shellQuote(WAIT)} ${WAITER} ${shellQuote(folder)}/"$${COMMAND_MARK}"`;
  // A command that fails in a trap must not change the exit status under `set -e`.
  return `${mark}trap ${shellQuote(`{ set +eux; ${findLater}; if ${isLeaving}; then ${wait}; fi; } 2>/dev/null`)} EXIT\n`;
}

/**
 * Variables that make bash or zsh run `prologue`, if the variable `when` tells it that it runs an agent's command.
 * The files are where no sandboxed command can write.
 */
export function shellStartup(
  prologue: string,
  { stateDir, when, env }: { stateDir: string; when: string; env: Record<string, string> },
): Record<string, string> {
  const folder = join(stateDir, "shell");
  const write = (name: string, variable: string, usersOwn: string | undefined): void => {
    const before = env[variable];
    const handBack = before === undefined ? `unset ${variable}` : `${variable}=${shellQuote(before)}`;
    const source = usersOwn ? `[ ! -r ${shellQuote(usersOwn)} ] || . ${shellQuote(usersOwn)}\n` : "";
    // The agent's own launcher may be a bash script, which must pass the variable on. No launcher is zsh's.
    const text = `if [ -n "\${${when}-}" ]; then\n${handBack}\n${prologue}fi\n`;
    writePrivate(join(folder, name), `${name === ".zshenv" ? `${handBack}\n` : ""}${text}${source}`);
  };
  write("bashenv", "BASH_ENV", env.BASH_ENV);
  write(".zshenv", "ZDOTDIR", join(env.ZDOTDIR ?? inHome(), ".zshenv"));
  return { BASH_ENV: join(folder, "bashenv"), ZDOTDIR: folder };
}

/** Calls `look` with the mark of each command whose shell waits in `folder`, and then lets that shell exit. */
export function watchCommandEnds(folder: string, look: (mark: string) => Promise<void>): Disposable {
  mkdirSync(folder, { recursive: true });
  const taken = new Set<string>();
  const answer = async (): Promise<void> => {
    const marks = readdirSync(folder).filter((name) => /^\d+-\d+-\d+$/.test(name) && !taken.has(name));
    for (const mark of marks) taken.add(mark);
    await Promise.all(marks.map((mark) => look(mark).finally(() => rmdirSync(join(folder, mark)))));
  };
  // A command may have removed the folder, which is no reason to fail the turn.
  const watcher = watch(folder, () => void answer().catch(() => {})).on("error", () => {});
  return { [Symbol.dispose]: () => watcher.close() };
}
