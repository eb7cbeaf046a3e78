import type { LogEntry } from "../../jobs/log.ts";
import { printable } from "../../text/printable.ts";
import { paint } from "../colors.ts";
import { wrapMarkdown } from "../wrap.ts";

export function logText(entries: LogEntry[], width?: number): string {
  return entries
    .map(({ at, kind, text }) => {
      const label = `${new Date(at).toTimeString().slice(0, 8)} ${kind.padEnd(8)}`;
      const margin = " ".repeat(label.length + 1);
      // Other kinds are paths and commands.
      const room = kind === "message" && width ? Math.max(width - margin.length, 20) : undefined;
      return `${paint.dim(label)} ${wrapMarkdown(printable(text).trim(), room).replace(/\n(?=.)/g, `\n${margin}`)}`;
    })
    .join("\n");
}
