import { usageError } from "../errors.ts";

export function parseCount(text: string, name: string, { min = 0, max = 1_000_000 } = {}): number {
  const count = /^\d+$/.test(text) ? Number(text) : Number.NaN;
  if (count >= min && count <= max) return count;
  throw usageError(
    `${name} "${text}" is not a whole number from ${min} to ${max}.`,
    `Try ${name} ${min + 1}.`,
  );
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The first few items, and how many more there are. */
export function listSome(items: readonly string[], most = 10): string {
  const more = items.length > most ? ` and ${items.length - most} more` : "";
  return items.slice(0, most).join(", ") + more;
}

export function countLines(text: string): number {
  return text.split("\n").length - Number(text.endsWith("\n"));
}

export function formatCost(usd: number): string {
  return `$${usd.toFixed(usd < 1 ? 4 : 2)}`;
}
