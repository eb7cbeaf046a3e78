import { ownSettings } from "../git/git.ts";
import { GENERAL_SETTINGS, variableFor } from "./definitions.ts";
import type { Source } from "./source.ts";

export interface Found {
  value: string;
  source: Source;
  /** The variable, or the git config scope. */
  from: string;
}

type General = typeof GENERAL_SETTINGS;
type Value<K extends keyof General> =
  ReturnType<General[K]["parse"]> | (General[K]["fallback"] extends string ? never : null);

export interface Settings {
  /** The flag's text if given, else the variable, git config or the default; checked and parsed. */
  get<K extends keyof General>(key: K, flag?: string): Value<K>;
  /** The first of `keys` set by a variable, else the first set in git config. */
  find(...keys: string[]): Found | undefined;
}

export async function loadSettings(cwd: string): Promise<Settings> {
  const configured = await readGitConfig(cwd);
  const find = (...keys: string[]): Found | undefined => {
    for (const from of keys.map(variableFor)) {
      const value = process.env[from];
      if (value) return { value, source: "env", from };
    }
    return keys.map((key) => configured.get(key.toLowerCase())).find((found) => found?.value);
  };
  const get = <K extends keyof General>(key: K, flag?: string): Value<K> => {
    const { parse, fallback } = GENERAL_SETTINGS[key];
    const found = find(key);
    const value = flag ?? found?.value ?? fallback;
    const name = flag !== undefined ? `--${key}` : found?.source === "env" ? found.from : `claudor.${key}`;
    return (value === null ? null : parse(value, name)) as Value<K>;
  };
  return { get, find };
}

async function readGitConfig(cwd: string): Promise<Map<string, Found>> {
  const configured = new Map<string, Found>();
  for (const { scope, key: name, value } of await ownSettings({ cwd })) {
    const key = name.slice("claudor.".length).toLowerCase();
    const earlier = key === "allowrun" ? configured.get(key)?.value : undefined;
    configured.set(key, { value: earlier ? `${earlier} ${value}` : value, source: "config", from: scope });
  }
  return configured;
}
