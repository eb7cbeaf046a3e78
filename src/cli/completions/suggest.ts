import { AGENT_NAMES } from "../../agents/registry.ts";
import { SETTINGS } from "../../config/definitions.ts";
import { listJobs } from "../../jobs/find.ts";
import { type CommandGroups, type Flag, flagName, type LoadCommand, listedFlags } from "../command.ts";
import { FILES, SHELLS } from "./scripts.ts";

type Suggestion = [word: string, help?: string];
type Suggestions = Suggestion[] | typeof FILES;

interface Context {
  cwd: string;
  groups: CommandGroups;
}

// As in "speed, cost or depth" and "Who is asking: claude, cursor or shell".
const CHOICES_IN_HELP = /(?:^|: )((?:[\w-]+, )*[\w-]+ or [\w-]+)$/;

/** `words` follow `claudor`, and end with the one being typed, which may be empty. */
export async function suggest(words: string[], context: Context): Promise<Suggestions> {
  // Bash makes three words of `--agent=cursor`, and completes the last.
  const before = words.slice(0, -1).filter((word) => word !== "=");
  const current = words.at(-1) === "=" ? "" : (words.at(-1) ?? "");
  const found = await candidates(before, current, context);
  return found === FILES ? found : found.filter(([word]) => word.startsWith(current));
}

async function candidates(before: string[], current: string, { cwd, groups }: Context): Promise<Suggestions> {
  const commands = new Map(Object.values(groups).flatMap((group) => Object.entries(group)));
  const name = [before.slice(0, 2).join(" "), before[0] ?? ""].find((name) => commands.has(name)) ?? "";
  const command = (await commands.get(name)?.())?.default;
  if (!command) return commandWords(before[0] === "help" ? before.slice(1) : before, commands);
  const flags = new Map(listedFlags(command).map(([key, flag]) => [`--${flagName(key)}`, { ...flag, key }]));
  const rest = before.slice(name.split(" ").length);

  const inline = current.match(/^(--[\w-]+)=/);
  const awaiting = flags.get(inline?.[1] ?? rest.at(-1) ?? "");
  if (awaiting?.value) {
    if (["file", "path", "dirs"].includes(awaiting.value)) return FILES;
    return choices(awaiting).map((choice) => [(inline?.[0] ?? "") + choice]);
  }
  if (current.startsWith("-") && !rest.includes("--"))
    return [...flags].map(([flag, { help }]) => [flag, help]);

  const given = rest.filter((word, at) => !word.startsWith("-") && !flags.get(rest[at - 1] ?? "")?.value);
  const declared = command.args?.split(" ") ?? [];
  const next = declared[given.length] ?? declared.find((argument) => argument.includes("...")) ?? "";
  if (next === "<shell>") return SHELLS.map((shell) => [shell]);
  if (next === "[key]") return Object.entries(SETTINGS).map(([key, { help }]) => [key, help]);
  // Elsewhere an id names a finding.
  if (!/\bids?\b/.test(next) || !groups.Jobs?.[name]) return [];
  const jobs = (await listJobs({ cwd })).filter(({ id }) => !given.includes(id));
  return jobs.map(({ id, state, title }) => [id, `${state}: ${title}`]);
}

async function commandWords(before: string[], commands: Map<string, LoadCommand>): Promise<Suggestion[]> {
  const start = before.map((word) => `${word} `).join("");
  const names = [...commands.keys()].filter((name) => name.startsWith(start));
  const byWord = Map.groupBy(names, (name) => name.slice(start.length).split(" ")[0] ?? "");
  return Promise.all(
    [...byWord].map(async ([word, names]): Promise<Suggestion> => {
      const load = commands.get(start + word);
      if (load) return [word, (await load()).default.summary];
      return [word, names.map((name) => name.split(" ")[1]).join(", ")];
    }),
  );
}

function choices({ key, value, help }: Flag & { key: string }): readonly string[] {
  const listed = help.replace(/ \(.*?\)/g, "").match(CHOICES_IN_HELP)?.[1];
  if (listed) return listed.split(/, | or /);
  return key === "agent" || value?.startsWith("agent") ? AGENT_NAMES : [];
}
