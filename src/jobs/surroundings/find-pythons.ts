import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { childEnv } from "../../process/child-env.ts";
import { inHome, readIfPresent } from "../../store/files.ts";

/** A Python installation or environment, as it describes itself. */
export interface Python {
  prefix: string;
  /** The interpreter behind any virtual environment. */
  base: string;
  version: string;
  isVirtual: boolean;
  /** Where a virtual environment of it keeps packages, below its top. */
  packages: string;
  /** The folders that it imports packages from and installs programs in, in their order. */
  sites: string[];
  bins: string[];
}

const DESCRIBE = `
import json, os, site, sys, sysconfig
virtual = sys.prefix != sys.base_prefix
shared = not virtual or sys.base_prefix in site.PREFIXES
print(json.dumps({
    "prefix": sys.prefix,
    "base": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
    "version": "%d.%d.%d" % sys.version_info[:3],
    "isVirtual": virtual,
    "packages": os.path.relpath(sysconfig.get_path("purelib", "posix_prefix", {"base": "/"}), "/"),
    "sites": [site.getusersitepackages()] * (not virtual) + site.getsitepackages() + [site.getusersitepackages()] * shared,
    "bins": [site.getuserbase() + "/bin"] * (not virtual) + [sysconfig.get_path("scripts"), os.path.dirname(sys.executable)],
}))`;

const described = new Map<string, Promise<Python | null>>();

/** Null when it does not start. It runs in the checkout, since nothing of a job's may run unconfined. */
export function describePython(executable: string, checkout: string): Promise<Python | null> {
  const ask = async (): Promise<Python> => {
    const options = { cwd: checkout, env: childEnv(), stderr: "ignore", timeout: 20_000 } as const;
    const said = await Bun.spawn([executable, "-I", "-c", DESCRIBE], options).stdout.text();
    const python: Python = JSON.parse(said.trim().split("\n").at(-1) as string);
    const present = (folders: string[]): string[] => [...new Set(folders)].filter(existsSync);
    return { ...python, sites: present(python.sites), bins: present(python.bins) };
  };
  if (!described.has(executable))
    described.set(
      executable,
      ask().catch(() => null),
    );
  return described.get(executable) as Promise<Python | null>;
}

/** Whether the folder, or one directly in it, has a Python project. */
export function hasPythonProject(top: string): boolean {
  const folders = readdirSync(top, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return ["", ...folders.map(({ name }) => name)].some((folder) =>
    ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile"].some((name) =>
      existsSync(join(top, folder, name)),
    ),
  );
}

/** The environment that Poetry or Pipenv keeps for the checkout. They go by its path, so a copy would get none. */
export function managedEnvironment(checkout: string, env: Record<string, string>): string | undefined {
  if (existsSync(join(checkout, ".venv"))) return undefined;
  const inside = (folder: string): string[] =>
    existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  if (existsSync(join(checkout, "Pipfile"))) {
    const all = inside(env.WORKON_HOME || join(env.XDG_DATA_HOME || inHome(".local/share"), "virtualenvs"));
    return all.find((path) => readIfPresent(join(path, ".project"))?.trim() === checkout);
  }
  const caches =
    process.platform === "darwin" ? inHome("Library/Caches") : env.XDG_CACHE_HOME || inHome(".cache");
  const folder =
    env.POETRY_VIRTUALENVS_PATH || join(env.POETRY_CACHE_DIR || join(caches, "pypoetry"), "virtualenvs");
  const hash = new Bun.CryptoHasher("sha256").update(checkout).digest("base64url").slice(0, 8);
  const own = inside(folder).filter((path) => basename(path).includes(`-${hash}-py`));
  const chosen = readIfPresent(join(folder, "envs.toml"))
    ?.split(`-${hash}`)[1]
    ?.match(/minor = "(.+?)"/)?.[1];
  return own.find((path) => path.endsWith(`-py${chosen}`)) ?? own.sort().at(-1);
}
