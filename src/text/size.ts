import { usageError } from "../errors.ts";

const UNITS = ["B", "KB", "MB", "GB", "TB"];

export function parseSize(text: string, name: string): number {
  const [, amount, unit] = text.toUpperCase().match(/^(\d+(?:\.\d+)?) ?([KMGT])B?$/) ?? [];
  if (text === "0") return 0;
  if (!unit) throw usageError(`${name} "${text}" is not a size.`, "Write it like 500MB or 20GB.");
  return Number(amount) * 1024 ** UNITS.indexOf(`${unit}B`);
}

export function formatSize(bytes: number): string {
  const power = Math.max(
    0,
    UNITS.findLastIndex((_, at) => bytes >= 1024 ** at),
  );
  const amount = bytes / 1024 ** power;
  return `${amount.toFixed(power > 1 && amount < 10 ? 1 : 0)} ${UNITS[power]}`;
}
