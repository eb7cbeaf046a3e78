import { basename, dirname } from "node:path";
import { decode } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import { changedEntries } from "../../workspace/changes.ts";
import { INSTALLERS } from "./install-commands.ts";
import { type ChangedManifest, manifestAt, PACKAGE_PATCH } from "./manifests.ts";
import { isSample, type ProjectFiles, projectFiles } from "./project-files.ts";

export interface DependencyChange {
  /** The manifests, lock files and patches whose declared dependencies differ. */
  files: string[];
  /** A shell command for the top of a copy. Null where the toolchain resolves dependencies at each run. */
  install: string | null;
}

/** Null unless the two trees declare different dependencies. `proof` is what is to run on the new ones. */
export async function dependencyChange(
  repo: Repo,
  from: string,
  to: string,
  proof = "",
): Promise<DependencyChange | null> {
  const changed = (await changedEntries(repo, from, to)).map(({ path }) => decode(path));
  // The manifests in a vendor folder are the dependencies' own.
  const candidates = changed.filter(
    (path) => manifestAt(path) && !isSample(path) && !/(^|\/)vendor\//.test(path),
  );
  if (candidates.length === 0) return null;

  const [before, after] = await Promise.all([projectFiles(repo, from), projectFiles(repo, to)]);
  const manifests: ChangedManifest[] = [];
  const commands = new Set<string>();
  for (const path of candidates) {
    const manifest = await compare(path, before, after);
    if (!manifest) continue;
    manifests.push(manifest);
    for (const command of await INSTALLERS[manifest.ecosystem](manifest, after, { changed, proof }))
      commands.add(command);
  }
  if (manifests.length === 0) return null;
  return { files: manifests.map(({ path }) => path), install: [...commands].join(" && ") || null };
}

async function compare(path: string, from: ProjectFiles, to: ProjectFiles): Promise<ChangedManifest | null> {
  const manifest = manifestAt(path);
  if (!manifest) return null;
  const isPatch = PACKAGE_PATCH.test(path);
  const folder = isPatch ? dirname(path.replace(PACKAGE_PATCH, "$1patch")) : dirname(path);
  if (isPatch && !(await patchesAPackage(path, folder, to))) return null;
  const [before, after] = (await Promise.all([from.read(".", path), to.read(".", path)])).map(
    manifest.declared,
  );
  return Bun.deepEquals(before, after)
    ? null
    : { path, folder, ecosystem: manifest.ecosystem, before, after };
}

/** A folder of patches may just as well be for a kernel or a Debian package. */
async function patchesAPackage(path: string, folder: string, files: ProjectFiles): Promise<boolean> {
  const settings =
    (await files.read(folder, "package.json")) + (await files.read(folder, "pnpm-workspace.yaml"));
  return settings !== "" && (/[+@]\d|\.yarn\//.test(path) || settings.includes(basename(path)));
}
