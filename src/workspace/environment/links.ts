import { readlinkSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { isInside, parentsOf } from "../paths.ts";
import { look, raw, realPath } from "./files.ts";

/** What a copy gets for a link: a link with this text, or a copy of what is at that real path. */
export type LinkPlan = { link: string } | { follow: string } | "leads back";

const SYSTEM_FOLDER = /^\/(usr|nix|gnu|opt|etc|bin|lib\w*|dev|proc|sys|run|System|Library|Applications)\//;

/**
 * Plans the link at `source`, which has `path` in the copy. `twins` gives the place in the copy of each real
 * folder that it mirrors, the checkout first.
 */
export function planLink(source: string, path: string, twins: Map<string, string>): LinkPlan {
  const written = resolve(dirname(source), readlinkSync(raw(source), "latin1"));
  const toTwin = (destination: string): LinkPlan | undefined => {
    const [from, to = ""] = [...twins].find(([from]) => isInside(from, destination)) ?? [];
    if (from === undefined) return undefined;
    return { link: relative(join("/", dirname(path)), join("/", to, relative(from, destination))) || "." };
  };
  const direct = toTwin(written);
  if (direct) return direct;
  const real = realPath(written);
  if (!real) return toTwin(nearestRealPath(written)) ?? { link: written };
  const indirect = toTwin(real);
  if (indirect) return indirect;
  if (real === "/" || isInside(real, twins.keys().next().value as string)) return "leads back";
  if (basename(path) === "node_modules" || isVirtualEnv(real)) return { follow: real };

  const stats = statSync(raw(real));
  // A program finds its libraries from where it really is, as a virtual environment's python does.
  const isProgram = stats.isFile() && (stats.mode & 0o111) !== 0;
  const isSystem = SYSTEM_FOLDER.test(real) && stats.uid === 0;
  const needsNeighbours = stats.isDirectory() && path.includes("node_modules/") && hasPackagesAbove(real);
  const isSpecial = !stats.isFile() && !stats.isDirectory();
  return isProgram || isSystem || needsNeighbours || isSpecial ? { link: written } : { follow: real };
}

function isVirtualEnv(path: string): boolean {
  return realPath(`${path}/pyvenv.cfg`) !== undefined;
}

/** Node looks for a linked package's own dependencies above its real folder. */
function hasPackagesAbove(folder: string): boolean {
  return parentsOf(folder).some((parent) => look(`${parent}/node_modules`));
}

function nearestRealPath(path: string): string {
  return realPath(path) ?? join(nearestRealPath(dirname(path)), basename(path));
}
