// Which tools a project uses, read from its own files.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { at, type ProjectFiles, parsed, upFrom } from "./project-files.ts";

export type NodeManager = "npm" | "pnpm" | "yarn" | "yarn-berry" | "bun";

const NODE_MARKS: [string, NodeManager][] = [
  ["pnpm-lock.yaml", "pnpm"],
  ["pnpm-workspace.yaml", "pnpm"],
  ["bun.lock", "bun"],
  ["bun.lockb", "bun"],
  [".yarnrc.yml", "yarn-berry"],
  ["yarn.lock", "yarn"],
];

export async function readPackage(files: ProjectFiles, folder: string): Promise<unknown> {
  return parsed(JSON, await files.read(folder, "package.json"));
}

export async function nodeManager(files: ProjectFiles, folder: string): Promise<NodeManager> {
  const named = String(at(await readPackage(files, folder), "packageManager"));
  const [, name, major] = /^(npm|pnpm|yarn|bun)@(\d+)/.exec(named) ?? [];
  if (name) return name === "yarn" && major !== "1" ? "yarn-berry" : (name as NodeManager);
  const marked = NODE_MARKS.find(([mark]) => files.has(folder, mark))?.[1] ?? "npm";
  if (marked !== "yarn") return marked;
  return /^__metadata:/m.test(await files.read(folder, "yarn.lock")) ? "yarn-berry" : "yarn";
}

/** Whether the workspace at `root` lists a folder among its packages. */
export async function workspaceMembers(
  files: ProjectFiles,
  root: string,
): Promise<(folder: string) => boolean> {
  const inManifest = at(await readPackage(files, root), "workspaces");
  const inPnpm = at(parsed(Bun.YAML, await files.read(root, "pnpm-workspace.yaml")), "packages");
  const patterns = [inPnpm, inManifest, at(inManifest, "packages")].find(Array.isArray)?.map(String) ?? [];
  return (folder) => {
    const manifest = join(relative(root, folder), "package.json");
    const matches = (pattern: string) => new Bun.Glob(join(pattern, "package.json")).match(manifest);
    return (
      patterns.some((pattern) => !pattern.startsWith("!") && matches(pattern)) &&
      !patterns.some((pattern) => pattern.startsWith("!") && matches(pattern.slice(1)))
    );
  };
}

/** Where the package in `folder` is installed from: the top of its workspace, or else its own folder. */
export async function nodeRoot(files: ProjectFiles, folder: string): Promise<string> {
  for (const above of upFrom(folder).slice(1)) {
    if ((await workspaceMembers(files, above))(folder)) return above;
  }
  return folder;
}

export interface PythonProject {
  manager: "uv" | "poetry" | "pip";
  root: string;
}

export async function pythonProject(files: ProjectFiles, folder: string): Promise<PythonProject> {
  for (const root of upFrom(folder)) {
    if (files.has(root, "uv.lock")) return { manager: "uv", root };
    if (files.has(root, "poetry.lock")) return { manager: "poetry", root };
  }
  const poetry = at(parsed(Bun.TOML, await files.read(folder, "pyproject.toml")), "tool", "poetry");
  return { manager: at(poetry, "dependencies") ? "poetry" : "pip", root: folder };
}

/** The virtual environment nearest to `folder` that really lies in the checkout, and so is in its copies too. */
export function virtualEnvironment({ checkout }: ProjectFiles, folder: string): string | undefined {
  const top = realpathSync(checkout);
  const isInside = (path: string) =>
    existsSync(join(top, path, "pyvenv.cfg")) && realpathSync(join(top, path)).startsWith(`${top}/`);
  const active = process.env.VIRTUAL_ENV;
  const activeHere = active && existsSync(active) ? relative(top, realpathSync(active)) : undefined;
  for (const above of upFrom(folder).filter((path) => existsSync(join(top, path)))) {
    const names = [".venv", "venv", ...readdirSync(join(top, above)).sort()];
    const found = names.map((name) => join(above, name)).filter(isInside);
    if (found.length > 0) return found.find((path) => path === activeHere) ?? found[0];
  }
  return activeHere && isInside(activeHere) ? activeHere : undefined;
}
