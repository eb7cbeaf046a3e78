const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };
const ANNOUNCED =
  /(?:try again (?:at|in)|cycle ends on|regain access on|resets?(?: (?:at|on|in))?) (?!when)(.+?)\.?(?:\. | · |$)/i;
const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/** When a vendor's message says that a quota comes back: as an ISO time, or in its own words if they are unclear. */
export function resetTime(message: string, now = Date.now()): string | undefined {
  const words = message.match(ANNOUNCED)?.[1];
  if (!words) return undefined;
  const time =
    inUtc(words) ??
    afterWaiting(words, now) ??
    onCalendar(words.toLowerCase(), words.match(/\(([\w/+-]+)\)/)?.[1], now);
  return time === undefined ? words : new Date(time).toISOString();
}

function inUtc(words: string): number | undefined {
  const [, day, clock] = words.match(/^(\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/) ?? [];
  return Date.parse(`${day}T${clock}Z`) || undefined;
}

function afterWaiting(words: string, now: number): number | undefined {
  const parts = [
    ...words.matchAll(/(\d+(?:\.\d+)?) ?(d|h|m|s)(?:ays?|ours?|rs?|in(?:ute)?s?|ec(?:ond)?s?)?\b/g),
  ];
  const ms = parts.map(([, amount, unit]) => Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]);
  return ms.length > 0 ? ms.reduce((sum, part) => sum + part, now) : undefined;
}

/** The next such time. Vendors write dates the American way, and times in the user's zone unless they name one. */
function onCalendar(words: string, zone: string | undefined, now: number): number | undefined {
  const clock = words.match(/\b(\d{1,2})(?::(\d\d))? ?([ap])m\b/);
  const [, slashMonth, slashDay] = words.match(/\b(\d{1,2})\/(\d{1,2})\/\d{4}/) ?? [];
  const [, monthName = "", namedDay] =
    words.match(new RegExp(`\\b(${MONTHS.join("|")})[a-z]* (\\d{1,2})(?!\\d)`)) ?? [];
  const [month, day] = [Number(slashMonth ?? MONTHS.indexOf(monthName) + 1), Number(slashDay ?? namedDay)];
  const year = Number(words.match(/\b\d{4}\b/)?.[0]);
  const weekday = DAYS.findIndex((name) => new RegExp(`\\b${name}(day|\\w+day)?\\b`).test(words)) + 1;
  if (!clock && !day) return undefined;
  try {
    const present = Temporal.Instant.fromEpochMilliseconds(now).toZonedDateTimeISO(
      zone ?? Temporal.Now.timeZoneId(),
    );
    const hour = clock ? (Number(clock[1]) % 12) + (clock[3] === "p" ? 12 : 0) : 0;
    let time = present.withPlainTime({ hour, minute: Number(clock?.[2] ?? 0) });
    if (day) time = time.with({ month, day, year: year || present.year }, { overflow: "reject" });
    else if (weekday) time = time.add({ days: weekday - time.dayOfWeek });
    const period = day ? { years: 1 } : { days: weekday ? 7 : 1 };
    return (time.epochMilliseconds > now || year ? time : time.add(period)).epochMilliseconds;
  } catch {
    // There is no such zone or day.
    return undefined;
  }
}
