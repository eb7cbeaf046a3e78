// A commit has none of the user's uncommitted work, so what was built from that must not help it pass.
import { basename } from "node:path";
import { type Bytes, decode } from "../../../git/bytes.ts";
import type { TreeEntryChange } from "../../../workspace/changes.ts";
import { isBuildFolder } from "../../../workspace/environment/kinds.ts";
import { isInside, statInTree } from "../../../workspace/paths.ts";
import { kindOf } from "../file-kinds.ts";
import type { StaleCopy } from "./stale-copy.ts";

const SCRIPT_OUTPUT = /\.([cm]?js|d\.[cm]?ts|css|py|class|beam|map|tsbuildinfo)$/;

/** The output of each package that was written after one of its `unshipped` sources. A bundle has no source's name. */
export function builtFrom({ repo }: StaleCopy, built: Bytes[], unshipped: TreeEntryChange[]): Bytes[] {
  const timeOf = (path: Bytes): number => statInTree(repo.cwd, path)?.mtimeMs ?? Number.NaN;
  const sources = unshipped.map(({ path, oldMode }) => ({
    path: decode(path),
    isCode: kindOf(decode(path), oldMode) === "source",
    at: timeOf(path),
  }));
  if (sources.length === 0) return [];
  return built.filter((file) => {
    const path = decode(file);
    const parts = path.split("/");
    const depth = parts.slice(0, -1).findIndex(isBuildFolder);
    if (depth < 0 && !path.endsWith(".tsbuildinfo")) return false;
    const home = parts.slice(0, depth).join("/");
    const own = sources.filter(
      (source) =>
        (!home || isInside(home, source.path)) &&
        ((source.isCode && SCRIPT_OUTPUT.test(path)) || basename(source.path) === basename(path)),
    );
    return own.length > 0 && Math.min(...own.map(({ at }) => at || Infinity)) <= timeOf(file);
  });
}
