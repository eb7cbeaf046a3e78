import { existsSync } from "node:fs";
import { join } from "node:path";
import { joinNul, splitNul } from "../../git/bytes.ts";
import { git } from "../../git/git.ts";
import { childEnv } from "../../process/child-env.ts";
import { inHome, readIfPresent } from "../../store/files.ts";
import { pathMover, realPath, spellingsOf } from "../../workspace/move-path.ts";
import { isInside } from "../../workspace/paths.ts";
import { localPath } from "./local-folder.ts";

/** These name the user's home, session or settings, also where those are inside the checkout. */
const NEVER_MOVED =
  /^(CLAUDOR_\w+|HOME|(OLD)?PWD|SHELL|_|TMPDIR|ZDOTDIR|GNUPGHOME|(XDG|SSH|DIRENV|CLAUDE|CODEX|CURSOR|GROK)_\w+|GIT_CONFIG_(GLOBAL|SYSTEM)|GIT_CEILING_DIRECTORIES)$/;

/** These caches go by file times, so one that two trees share answers for the wrong one. */
const BUILD_CACHES = [
  "CARGO_TARGET_DIR",
  "CARGO_BUILD_TARGET_DIR",
  "CARGO_BUILD_BUILD_DIR",
  "MYPY_CACHE_DIR",
  "PYTHONPYCACHEPREFIX",
];

/** The variables that name the checkout, with the copy in its place. An ignored path that the copy lacks stays. */
export async function moveVariables(checkout: string, copy: string): Promise<Record<string, string>> {
  const move = pathMover(spellingsOf(checkout), copy);
  const moved = Object.entries(childEnv())
    .filter(([name, value]) => !NEVER_MOVED.test(name) && move(value) !== value)
    .map(([name, value]) => [name, move(value)] as const);

  const inCopy = new RegExp(String.raw`${RegExp.escape(copy)}/([^:;,?"'\s]+)`, "g");
  const paths = moved.flatMap(([, value]) => [...value.matchAll(inCopy)].map(([, path = ""]) => path));
  const stays = await onlyInCheckout(checkout, copy, paths);
  const restore = (whole: string, path: string): string => (stays.has(path) ? `${checkout}/${path}` : whole);
  return Object.fromEntries(moved.map(([name, value]) => [name, value.replace(inCopy, restore)]));
}

/** The ignored paths that the copy lacks. What a change deletes is lacking too, and must not be found in the checkout. */
export async function onlyInCheckout(cwd: string, copy: string, paths: string[]): Promise<Set<string>> {
  const lacking = paths.filter((path) => !existsSync(join(copy, path)) && existsSync(join(cwd, path)));
  const answers = await Promise.all(
    // One at a time, as git gives up at a path that is behind a link.
    [...new Set(lacking)].map((path) =>
      git({ cwd }, ["check-ignore", "-z", "--stdin"], { input: joinNul([path]), accept: [1, 128] }),
    ),
  );
  return new Set(splitNul(answers.join("")));
}

/** Gives the copy a cache of its own in place of each one outside it. */
export function separateBuildCaches(copy: string, env: Record<string, string>): Record<string, string> {
  const places = { ...cargoFolders(env), ...env };
  const isShared = (path = ""): boolean =>
    /^(\/|\.\.\/|\{cargo-cache-home\})/.test(path) &&
    path !== "/dev/null" &&
    !isInside(realPath(copy), realPath(path));
  const shared = BUILD_CACHES.filter((name) => isShared(places[name]));
  return Object.fromEntries(shared.map((name) => [name, localPath(copy, name.toLowerCase())]));
}

/** The build folders in the user's Cargo settings, by the variable that overrides each. */
function cargoFolders(env: Record<string, string>): Record<string, string | undefined> {
  const home = env.CARGO_HOME || inHome(".cargo");
  const text = readIfPresent(join(home, "config.toml")) ?? readIfPresent(join(home, "config")) ?? "";
  const folder = (key: string): string | undefined => {
    const path = text.match(new RegExp(`^\\s*(?:build\\.)?${key}\\s*=\\s*["']([^"']+)`, "m"))?.[1];
    return path && !path.startsWith("{workspace-root}") ? join(home, path) : undefined;
  };
  return { CARGO_BUILD_TARGET_DIR: folder("target-dir"), CARGO_BUILD_BUILD_DIR: folder("build-dir") };
}
