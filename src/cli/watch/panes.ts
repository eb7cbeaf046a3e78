// Fitting text into parts of the screen.
import { paint } from "../../render/colors.ts";
import { wrap } from "../../render/wrap.ts";
import { cutTo } from "../../text/printable.ts";

/** The board cannot leave a long line to the terminal, since it counts its rows. */
export function rowsOf(text: string, columns: number): string[] {
  return text
    .replaceAll("\t", "    ")
    .split("\n")
    .flatMap((line) =>
      Bun.stringWidth(line) <= columns
        ? line
        : Bun.wrapAnsi(line, Math.max(columns, 2), { hard: true, trim: false }).split("\n"),
    );
}

/** The same, with margins kept and commands whole where they fit. */
export function proseRows(text: string, columns: number): string[] {
  return rowsOf(wrap(text, columns), columns);
}

export function filled(lines: string[], rows: number): string[] {
  return Array.from({ length: Math.max(rows, 0) }, (_, row) => lines[row] ?? "");
}

export const GAP = " │ ";

export function sideBySide(panes: { lines: string[]; columns: number }[], rows: number): string[] {
  return filled([], rows).map((_, row) =>
    panes
      .map(({ lines, columns }) => {
        const cell = cutTo(lines[row] ?? "", columns);
        return cell + " ".repeat(Math.max(columns - Bun.stringWidth(cell), 0));
      })
      .join(paint.dim(GAP))
      .trimEnd(),
  );
}

export function rule(columns: number): string {
  return paint.dim("─".repeat(Math.max(columns, 0)));
}

export function pointed(line: string, isSelected: boolean): string {
  return isSelected ? `${paint.bold("›")} ${line}` : `  ${line}`;
}

/** As many lines as fit, with the one at `at` among them. */
export function around<Line>(lines: Line[], at: number, rows: number): Line[] {
  const first = clamp(at - Math.floor(rows / 2), lines.length - rows);
  return lines.slice(first, first + rows);
}

export function clamp(value: number, last: number): number {
  return Math.max(0, Math.min(value, last));
}
