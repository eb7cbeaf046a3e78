// Pieces of the shell lines that install or test a project.
import { shellQuote } from "../../text/shell-quote.ts";

export function inFolder(folder: string, command: string): string {
  return folder === "." ? command : `(cd ${shellQuote(`./${folder}`)} && ${command})`;
}

export function refuse(reason: string): string {
  const fix = "Set claudor.setup to a command that installs the dependencies inside the copy.";
  return `{ printf '%s\\n' ${shellQuote(`${reason} ${fix}`)} >&2; exit 1; }`;
}

/** Stops when a variable sends packages, or the proof, to a folder outside the copy. */
export function requireInside(variable: string): string {
  const reason = `${variable} names a folder outside the project, which claudor leaves unchanged.`;
  return `case "\${${variable}-}" in "$PWD"/* | "$(pwd -P)"/*) ;; /* | ../*) ${refuse(reason)} ;; esac`;
}
