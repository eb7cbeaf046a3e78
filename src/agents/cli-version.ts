import { realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent, writePrivate } from "./files.ts";

interface VersionOptions {
  cacheDir: string;
  env: Record<string, string>;
}

/** The program's version, asked for once per installed build. Null when it would not say. */
export async function cliVersion(cli: string, { cacheDir, env }: VersionOptions): Promise<string | null> {
  const path = realpathSync(cli);
  const cache = join(cacheDir, `cli-version-${Bun.hash(`${path}:${statSync(path).mtimeMs}`).toString(36)}`);
  const known = readIfPresent(cache);
  if (known) return known;

  // Outside the project, so that nothing in it is loaded.
  const check = Bun.spawn([cli, "--version"], { cwd: "/", env, stderr: "ignore", maxBuffer: 65_536 });
  const version = (await check.stdout.text()).match(/\d+\.\d+\.\d+[\w.-]*/)?.[0] ?? null;
  if (version) writePrivate(cache, version);
  return version;
}
