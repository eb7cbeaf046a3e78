import { die } from "./io.ts";

const SWITCHES =
  `--print --stream-partial-output --trust --force --yolo --auto-review --continue --approve-mcps
  --disable-project-configs --disable-auto-update --single-turn --version`.split(/\s+/);
const ALIASES: Record<string, string> = { "-p": "--print", "-f": "--force", "-v": "--version" };
/** Flags that take a value, with their choices if they have any. */
const VALUES: Record<string, string[]> = {
  "--output-format": ["text", "json", "stream-json"],
  "--format": ["text", "json"],
  "--mode": ["ask", "plan"],
  "--sandbox": ["enabled", "disabled"],
  "--model": [],
  "--resume": [],
  "--workspace": [],
  "--add-dir": [],
  "--plugin-dir": [],
  "--new-session-id": [],
  "--background-shell-timeout": [],
};

export function parseFlags(argv: string[]): { flags: Map<string, string>; words: string[] } {
  const flags = new Map<string, string>();
  const words: string[] = [];
  const rest = [...argv];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const name = ALIASES[word] ?? word;
    if (word === "--") words.push(...rest.splice(0));
    else if (!word.startsWith("-")) words.push(word);
    else if (SWITCHES.includes(name)) flags.set(name, "");
    else {
      const choices = VALUES[name] ?? die(`error: unknown option '${word}'`);
      const value = rest.shift() ?? die(`error: option '${name}' argument missing`);
      if (choices.length > 0 && !choices.includes(value))
        die(`error: option '${name}' argument '${value}' is invalid`);
      flags.set(name, value);
    }
  }
  return { flags, words };
}
