/** Aligns rows in columns. */
export function table(rows: string[][]): string {
  const widths: number[] = [];
  for (const row of rows) {
    for (let column = 0; column < row.length; column++)
      widths[column] = Math.max(widths[column] ?? 0, Bun.stringWidth(row[column] as string));
  }
  const line = (row: string[]): string =>
    row
      .map((cell, column) => cell + " ".repeat((widths[column] ?? 0) - Bun.stringWidth(cell)))
      .join("  ")
      .trimEnd();
  return rows.map(line).join("\n");
}

/** Labels on the left and values on the right. Rows without a value are left out. */
export function labelled(rows: Record<string, string | false | null | undefined>): string {
  return table(Object.entries(rows).filter((row): row is [string, string] => !!row[1]));
}

export function lines(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n");
}

export function indent(text: string, by = "  "): string {
  return text.replace(/^(?=.)/gm, by);
}
