import { usageError } from "../errors.ts";

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/g;

/** Reads `90s`, `20m` or `1h30m`. A bare number is refused, since its unit would be a guess. */
export function parseDuration(text: string, name: string): number {
  let total = 0;
  const rest = text.replace(PART, (_, amount: string, unit: keyof typeof UNIT_MS) => {
    total += Number(amount) * UNIT_MS[unit];
    return "";
  });
  if (rest.trim() !== "" || total < 1) {
    throw usageError(
      `${name} "${text}" is not a duration.`,
      "Give a number and a unit, such as 90s, 20m or 2h.",
    );
  }
  return Math.round(total);
}

/** For timers, which fire at once when given more than 24 days. */
export function parseTimeout(text: string, name: string): number {
  const ms = parseDuration(text, name);
  if (ms > 24 * UNIT_MS.d) throw usageError(`${name} "${text}" is too long.`, "Give at most 24d.");
  return ms;
}

export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours >= 24) return `${Math.floor(hours / 24)}d ${hours % 24}h`;
  if (hours > 0) return `${hours}h ${minutes % 60}m`;
  return minutes > 0 ? `${minutes}m ${seconds % 60}s` : `${seconds}s`;
}

/** In its largest unit alone. */
export function formatAge(ms: number): string {
  return formatDuration(ms).replace(/ .*/, "");
}
