import { realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { ClaudorError } from "../errors.ts";
import { OLDEST_GIT } from "../git/git.ts";
import { childEnv } from "../process/child-env.ts";
import { readCache, writeCache } from "../store/files.ts";
import { agentEnv } from "./credentials.ts";
import { AGENTS } from "./registry.ts";
import type { AgentName } from "./types.ts";

interface VersionOptions {
  cacheDir: string;
  env: Record<string, string>;
  /** Ask again: a version manager's shim stays the same file when what it runs changes. */
  fresh?: boolean;
  /** Where it will run, since a shim may choose by the folder. */
  cwd?: string;
  signal?: AbortSignal;
}

interface Need {
  version: string;
  purpose: string;
}

const VERSION = /\d+\.\d+\.\d+[\w.-]*/;
/** How the programs word theirs. A wrapper may print Node's, or its own, before or after that line. */
const OWN_LINE = /^(git version|codex-cli|grok) \d|^\S+ \(Claude Code\)|^\d{4}\.\d\d\.\d\d-/;
// Outside the project, so that nothing in it is loaded.
const ASKING = {
  cwd: "/",
  stderr: "ignore",
  maxBuffer: 65_536,
  timeout: 15_000,
  killSignal: "SIGKILL",
} as const;

/** A package manager may give every build the same modification time, but not the same inode and change time. */
function cacheFor(program: string, cacheDir: string): string {
  const path = realpathSync(program);
  const { ino, size, ctimeMs } = statSync(path);
  return join(cacheDir, `version-${Bun.hash(`${program}:${path}:${ino}:${size}:${ctimeMs}`).toString(36)}`);
}

/** The version in what `--version` printed. */
export function versionIn(printed: string): string | null {
  const lines = Bun.stripANSI(printed)
    .split("\n")
    .filter((line) => VERSION.test(line));
  return (lines.find((line) => OWN_LINE.test(line)) ?? lines.at(-1))?.match(VERSION)?.[0] ?? null;
}

function remember(cache: string, printed: string): string | null {
  const version = versionIn(printed);
  if (version) writeCache(cache, version);
  return version;
}

/** The program's version, asked for once per installed build. Null when it would not say. */
export async function cliVersion(cli: string, options: VersionOptions): Promise<string | null> {
  const { cacheDir, env, fresh, cwd = ASKING.cwd, signal } = options;
  const cache = cacheFor(cli, cacheDir);
  const known = fresh ? null : readCache(cache, String);
  if (known) return known;
  const child = Bun.spawn([cli, "--version"], { ...ASKING, env, cwd, signal });
  const printed = child.stdout.text();
  // A shim whose target is gone fails, and names the versions that it could run.
  return (await child.exited) === 0 ? remember(cache, await printed) : null;
}

/** A build from source calls itself 0.0.0. */
function isOlder(version: string, oldest: string): boolean {
  return version !== "0.0.0" && Bun.semver.order(version.match(/^\d+\.\d+\.\d+/)?.[0] ?? oldest, oldest) < 0;
}

/** The program's version, if it is known to be older than `oldest`. */
function olderThan(oldest: string, program: string, { cacheDir, env, fresh }: VersionOptions): string | null {
  const cache = cacheFor(program, cacheDir);
  const known = fresh ? null : readCache(cache, String);
  // An old one is asked again: a version manager's shim stays the same file through an upgrade.
  if (known && !isOlder(known, oldest)) return null;
  const { stdout } = Bun.spawnSync([program, "--version"], { ...ASKING, env });
  const version = remember(cache, stdout.toString());
  return version && isOlder(version, oldest) ? version : null;
}

export function isAgentOlderThan(
  version: string,
  agent: AgentName,
  cli: string | null,
  cacheDir: string,
): boolean {
  return !!cli && !!olderThan(version, cli, { cacheDir, env: agentEnv(agent) });
}

/** With `need`, this job asks for a later version than most do. */
export function refuseOldAgent(agent: AgentName, cli: string | null, cacheDir: string, need?: Need): void {
  const oldest = AGENTS[agent].program?.oldest;
  if (!cli || !oldest) return;
  const found = olderThan((need ?? oldest).version, cli, { cacheDir, env: agentEnv(agent) });
  refuseAgentVersion(agent, cli, found, need);
}

/** For a version that the program has just given. */
export function refuseAgentVersion(agent: AgentName, cli: string, found: string | null, need?: Need): void {
  const { label, program } = AGENTS[agent];
  if (!found || !program?.oldest) return;
  const { version, upgrade } = { ...program.oldest, ...need };
  if (!isOlder(found, version)) return;
  throw new ClaudorError(
    "cli_version",
    `${label} ${found} (${cli}) is too old: claudor needs ${version} or later${need ? ` ${need.purpose}` : ""}.`,
    { fix: upgrade },
  );
}

export function refuseOldGit(cacheDir: string, { fresh = false } = {}): void {
  const git = Bun.which("git");
  const found = git && olderThan(OLDEST_GIT, git, { cacheDir, env: childEnv(), fresh });
  if (!found) return;
  throw new ClaudorError(
    "git_version",
    `git ${found} (${git}) is too old: claudor needs ${OLDEST_GIT} or later.`,
    {
      fix:
        process.platform === "darwin"
          ? "brew install git"
          : "Upgrade git. On Ubuntu: sudo add-apt-repository ppa:git-core/ppa && sudo apt install git",
    },
  );
}
