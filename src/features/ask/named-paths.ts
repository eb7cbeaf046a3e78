import { existsSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import { advice, option } from "../../advice.ts";
import { usageError } from "../../errors.ts";
import type { Location } from "../../git/find-root.ts";
import type { Values } from "../../operations/operation.ts";
import type { PATH_FLAGS } from "../../operations/pair.ts";
import { isInside } from "../../workspace/paths.ts";
import type { NamedPaths } from "./kind.ts";

const MAX_INCLUDES = 32;

export type PathFlags = Values<typeof PATH_FLAGS>;

export function checkPaths(flags: PathFlags, location: Location): NamedPaths {
  const folders = (flags.include ?? []).flatMap((list) => list.split(",")).map((name) => name.trim());
  if (folders.length > MAX_INCLUDES) {
    throw usageError(
      `${folders.length} include directories are over the limit of ${MAX_INCLUDES}.`,
      "Name a directory that holds several of them.",
    );
  }
  for (const folder of folders) {
    if (folder !== "" && !isAbsolute(folder) && !folder.startsWith("~")) continue;
    throw usageError(
      `The include directory ${JSON.stringify(folder)} is not a relative path.`,
      advice`Name it from the current folder, as in ${option("include", "packages/api")}`,
    );
  }
  return {
    files: [...new Set((flags.files ?? []).map((path) => locate(path, "file", location)))],
    include: [...new Set(folders.map((path) => locate(path, "directory", location)))],
  };
}

export function refuseNewIncludes({ include = [] }: PathFlags): void {
  if (include.length === 0) return;
  throw usageError(
    "Include directories are set at the start, and a follow-up keeps them.",
    advice`Leave out ${option("include")}, or start again.`,
  );
}

function locate(path: string, kind: "file" | "directory", { cwd, root }: Location): string {
  const name = `The ${kind} ${JSON.stringify(path)}`;
  const full = resolve(cwd, path);
  const real = existsSync(full) ? realpathSync.native(full) : full;
  if (!isInside(root, real))
    throw usageError(`${name} leads outside ${root}.`, "Name only what is inside it.");
  const stats = existsSync(real) ? statSync(real) : null;
  if (!stats) throw usageError(`${name} does not exist.`, "Check the path.");
  if (kind === "file" ? stats.isFile() : stats.isDirectory()) return relative(root, real) || ".";
  throw usageError(`${name} is not a ${kind}.`, "Use --file for a file, and --include for a directory.");
}
