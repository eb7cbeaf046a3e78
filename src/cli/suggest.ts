import { SETTINGS } from "../config/definitions.ts";
import { findOperation, OPERATIONS } from "../operations/catalog.ts";
import { flagName, type Offer } from "../operations/operation.ts";
import { listedFlags } from "../operations/shared.ts";
import { FILES } from "./completion-scripts.ts";

type Suggestion = [word: string, help?: string];
type Suggestions = Suggestion[] | typeof FILES;

/** `words` follow `claudor`, and end with the one being typed, which may be empty. */
export async function suggest(words: string[], cwd: string): Promise<Suggestions> {
  // Bash makes three words of `--agent=cursor`, and completes the last.
  const before = words.slice(0, -1).filter((word) => word !== "=");
  const current = words.at(-1) === "=" ? "" : (words.at(-1) ?? "");
  const found = await candidates(before, current, cwd);
  return found === FILES ? found : found.filter(([word]) => word.startsWith(current));
}

async function candidates(before: string[], current: string, cwd: string): Promise<Suggestions> {
  const name = findOperation(before.slice(0, 2).join(" "), before[0] ?? "");
  if (!name) return commandWords(before[0] === "help" ? before.slice(1) : before);
  const operation = OPERATIONS[name];
  const flags = new Map(listedFlags(operation).map(([key, flag]) => [`--${flagName(key, flag)}`, flag]));
  const rest = before.slice(name.split(" ").length);

  const inline = current.match(/^(--[\w-]+)=/);
  const awaiting = flags.get(inline?.[1] ?? rest.at(-1) ?? "");
  if (awaiting?.value) {
    const values = await offered(awaiting.choices ?? awaiting.offer, cwd);
    return values === FILES ? values : values.map(([word, help]) => [(inline?.[0] ?? "") + word, help]);
  }
  if (current.startsWith("-") && !rest.includes("--"))
    return [...flags].map(([flag, { help }]) => [flag, help]);

  const given = rest.filter((word, at) => !word.startsWith("-") && !flags.get(rest[at - 1] ?? "")?.value);
  const declared = Object.values(operation.args ?? {});
  const words = await offered((declared[given.length] ?? declared.find(({ rest }) => rest))?.offer, cwd);
  return words === FILES ? words : words.filter(([word]) => !given.includes(word));
}

async function offered(offer: Offer | undefined, cwd: string): Promise<Suggestions> {
  if (offer === "files") return FILES;
  if (offer === "settings") return Object.entries(SETTINGS).map(([key, { help }]) => [key, help]);
  if (offer !== "jobs") return offer?.map((word) => [word]) ?? [];
  const jobs = await (await import("../jobs/find.ts")).listJobs({ cwd });
  return jobs.map(({ id, state, title }) => [id, `${state}: ${title}`]);
}

function commandWords(before: string[]): Suggestion[] {
  const start = before.map((word) => `${word} `).join("");
  const names = Object.keys(OPERATIONS).filter((name) => name.startsWith(start));
  const byWord = Map.groupBy(names, (name) => name.slice(start.length).split(" ")[0] ?? "");
  return [...byWord].map(([word, names]) => {
    const whole = findOperation(start + word);
    return [word, whole ? OPERATIONS[whole].summary : names.map((name) => name.split(" ")[1]).join(", ")];
  });
}
