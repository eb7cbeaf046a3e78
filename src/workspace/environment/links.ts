import { readlinkSync, statSync } from "node:fs";
import { type Bytes, bytePath, bytes, fromLatin1, NO_BYTES } from "../../git/bytes.ts";
import { isInside, parentsOf } from "../paths.ts";
import { look, raw, realPath } from "./files.ts";

/** What a copy gets for a link: a link with this text, or a copy of what is at that real path. */
export type LinkPlan = { link: Bytes; byTextAlone?: boolean } | { follow: Bytes } | "leads back";

const ROOT = bytes`/`;
const SYSTEM_FOLDER = /^\/(usr|nix|gnu|opt|etc|bin|lib\w*|dev|proc|sys|run|System|Library|Applications)\//;

/**
 * Plans the link at `source`, which has `path` in the copy. `twins` gives the place in the copy of each real
 * folder that it mirrors, the checkout first.
 */
export function planLink(source: Bytes, path: Bytes, twins: Map<Bytes, Bytes>): LinkPlan {
  const written = bytePath.resolve(bytePath.dirname(source), fromLatin1(readlinkSync(raw(source), "latin1")));
  const toTwin = (destination: Bytes): { link: Bytes } | undefined => {
    const [from, to = NO_BYTES] = [...twins].find(([from]) => isInside(from, destination)) ?? [];
    if (from === undefined) return undefined;
    return {
      link:
        bytePath.relative(
          bytePath.join(ROOT, bytePath.dirname(path)),
          bytePath.join(ROOT, to, bytePath.relative(from, destination)),
        ) || bytes`.`,
    };
  };
  const direct = toTwin(written);
  if (direct) return { ...direct, byTextAlone: twins.size === 1 };
  const real = realPath(written);
  if (!real) return toTwin(nearestRealPath(written)) ?? { link: written };
  const indirect = toTwin(real);
  if (indirect) return indirect;
  if (real === ROOT || isInside(real, twins.keys().next().value as Bytes)) return "leads back";
  if (bytePath.basename(path) === bytes`node_modules` || isVirtualEnv(real)) return { follow: real };

  const stats = statSync(raw(real));
  // A program finds its libraries from where it really is, as a virtual environment's python does.
  const isProgram = stats.isFile() && (stats.mode & 0o111) !== 0;
  const isSystem = !!real.match(SYSTEM_FOLDER) && stats.uid === 0;
  const needsNeighbours = stats.isDirectory() && path.includes("node_modules/") && hasPackagesAbove(real);
  const isSpecial = !stats.isFile() && !stats.isDirectory();
  return isProgram || isSystem || needsNeighbours || isSpecial ? { link: written } : { follow: real };
}

function isVirtualEnv(path: Bytes): boolean {
  return realPath(bytes`${path}/pyvenv.cfg`) !== undefined;
}

/** Node looks for a linked package's own dependencies above its real folder. */
function hasPackagesAbove(folder: Bytes): boolean {
  return parentsOf(folder).some((parent) => look(bytes`${parent}/node_modules`));
}

function nearestRealPath(path: Bytes): Bytes {
  return realPath(path) ?? bytePath.join(nearestRealPath(bytePath.dirname(path)), bytePath.basename(path));
}
