import type { LogEntry } from "../jobs/log.ts";
import { printable } from "../text/printable.ts";
import { paint } from "./colors.ts";

export function logText(entries: LogEntry[]): string {
  return entries
    .map(({ at, kind, text }) => {
      const label = `${new Date(at).toTimeString().slice(0, 8)} ${kind.padEnd(8)}`;
      return `${paint.dim(label)} ${printable(text)
        .trim()
        .replaceAll("\n", `\n${" ".repeat(label.length + 1)}`)}`;
    })
    .join("\n");
}
