// What setup and proof may not write. They run the agent's code, and no agent's sandbox is around them.
import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { AGENTS } from "../../agents/registry.ts";
import { entriesOf } from "../../agents/restrictions/find-matches.ts";
import { splitNul } from "../../git/bytes.ts";
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import type { Confinement } from "../../process/confine.ts";
import { inHome, readIfPresent } from "../../store/files.ts";
import { stateHome } from "../../store/paths.ts";
import { realPath } from "../../workspace/move-path.ts";
import { isInside } from "../../workspace/paths.ts";
import type { Surroundings } from "./surroundings.ts";

/** Folders of a home that programs share, and that hold caches beside what a user tracks. */
const SHARED_FOLDER =
  /^(\.local\/(share|state)|Library\/(Caches|Application Support)|\.(local|config|cache|cargo|gradle|m2|npm)|Library)\//;

/** What an installer appends to, and what runs or lets someone in at the next login. */
const LOGIN_FILES =
  `.profile .bashrc .bash_profile .bash_login .zshenv .zprofile .zshrc .zlogin .config/fish/config.fish
  .config/fish/conf.d .config/autostart .config/systemd Library/LaunchAgents .ssh/config .ssh/authorized_keys`.split(
    /\s+/,
  );

export async function confinementFor(
  repo: Repo,
  copy: string,
  { variables, installations }: Surroundings,
): Promise<Confinement> {
  const [checkout, gitSettings] = await Promise.all([checkoutPaths(repo), gitConfigFiles(repo)]);
  const [home, realCopy] = [realPath(inHome()), realPath(copy)];
  const readOnly = [
    ...checkout,
    repo.ownDir,
    repo.commonDir,
    stateHome(),
    process.execPath,
    ...hostSettings(),
    ...gitSettings,
    ...LOGIN_FILES.map((path) => inHome(path)),
    ...installations,
  ]
    .map(realPath)
    // People switch a settings file off by linking it to /dev/null.
    .filter((path) => path !== "/dev/null" && !isInside(path, home) && !isInside(realCopy, path));

  // A cache that the user keeps inside the checkout, and that the copy lacks.
  const caches = Object.entries({ ...process.env, ...variables })
    .filter(([name]) => /^TMPDIR$|CACHE(_DIR|_HOME)?$/i.test(name))
    .flatMap(([, path = ""]) => (isAbsolute(path) ? realPath(path) : []))
    .filter((path) => isInside(repo.cwd, path) && !readOnly.some((other) => isInside(path, other)));
  return { readOnly: [...new Set(readOnly)], writable: [realCopy, ...caches] };
}

/** A checkout that is the home folder also holds every cache, so there it is what git tracks. */
async function checkoutPaths(repo: Repo): Promise<string[]> {
  if (!isInside(repo.cwd, realPath(inHome()))) return [repo.cwd];
  const home = realPath(inHome());
  const tracked = splitNul(await git(repo, ["ls-files", "-z"])).map((path) => join(repo.cwd, path));
  return tracked.map((path) => {
    const top = isInside(home, path) ? home : repo.cwd;
    const below = path.slice(top.length + 1);
    const shared = below.match(SHARED_FOLDER)?.[0] ?? "";
    return join(top, shared, below.slice(shared.length).split("/")[0] as string);
  });
}

function hostSettings(): string[] {
  const agents = Object.values(AGENTS).flatMap(({ program }) => program?.settingsFolders() ?? []);
  const folders = [...new Set([...agents, inHome(".agents")])].flatMap((path) =>
    path && existsSync(path) ? resolve(path) : [],
  );
  // People link single settings files to a dotfiles repository.
  const linked = folders.flatMap((folder) =>
    entriesOf(folder)
      .filter((entry) => entry.isSymbolicLink())
      .map(({ name }) => join(folder, name)),
  );
  return [...folders, ...linked, inHome(".claude.json")];
}

/** They hold claudor's settings, and may include one another. */
async function gitConfigFiles(repo: Repo): Promise<string[]> {
  const listed = splitNul(await git(repo, ["config", "-z", "--list", "--show-origin", "--name-only"]));
  const read = listed
    .filter((field) => field.startsWith("file:"))
    .map((field) => resolve(repo.cwd, field.slice(5)));
  return [...read, inHome(".gitconfig"), join(process.env.XDG_CONFIG_HOME || inHome(".config"), "git")];
}

/** The sandbox makes the copy look like a disk of its own, for which pnpm would start an empty store. */
export function pnpmStoreVariables(checkout: string): Record<string, string> {
  const installed = readIfPresent(join(checkout, "node_modules/.modules.yaml"));
  const store = installed?.match(/^\s*"?storeDir"?: ["']?(\/.*\/v\d+)["']?,?$/m)?.[1];
  if (!store || isInside(checkout, store)) return {};
  return { npm_config_store_dir: dirname(store), pnpm_config_store_dir: dirname(store) };
}
