// A proof is of the dependencies that it ran with, which no tree names.
import { globSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { type Bytes, decode, latin1 } from "../../git/bytes.ts";
import { stateHome } from "../../store/paths.ts";
import { stampOf } from "./files.ts";
import { INSTALL_RECORD } from "./kinds.ts";
import { type Survey, surveyCheckout } from "./survey.ts";

/** By outermost folder, such as `node_modules`. */
export type DependencyStamps = Record<string, string>;

export function stampDependencies({ entries }: Survey): DependencyStamps {
  const folders = new Map<Bytes, string[]>();
  let [inside, lines]: [string | undefined, string[]] = [undefined, []];
  for (const { path, zone, kind, stats, link } of entries) {
    if (zone !== "dependencies") continue;
    if (!inside || !latin1(path).startsWith(inside)) {
      [inside, lines] = [`${path}/`, []];
      folders.set(path, lines);
    }
    // An install that finds nothing to do still writes its records and shims, and sets modes.
    if (
      stats.isDirectory() ||
      kind !== "dependencies" ||
      path.includes("/.bin/") ||
      path.match(INSTALL_RECORD)
    )
      continue;
    lines.push(`${path}\0${link ?? stampOf(stats, 0)}`);
  }
  const active = [process.env.VIRTUAL_ENV, process.env.CONDA_PREFIX].find(Boolean);
  const isOutside = active && !entries.some(({ source }) => decode(source) === active);
  return Object.fromEntries([
    ...[...folders].map(([path, lines]) => [decode(path), hashOf(lines)]),
    ...(isOutside ? [[active, stampPython(active)]] : []),
  ]);
}

/** An environment outside the checkout is not surveyed, but any install shows at the top of its packages. */
function stampPython(prefix: string): string {
  const installed = globSync("lib/python*/site-packages/*.{py,pth,dist-info,egg-info,egg-link}", {
    cwd: prefix,
  });
  return hashOf(
    installed
      .sort()
      .map((path) => `${path}\0${statSync(join(prefix, path), { throwIfNoEntry: false })?.mtimeMs}`),
  );
}

function hashOf(lines: string[]): string {
  return Bun.hash(lines.join("\0")).toString(36);
}

/** For a copy, whose start has no time to spare for stamps. A false yes costs only a new copy of them. */
export async function hasNewerDependencies(
  checkout: string,
  since: number,
  signal: AbortSignal,
): Promise<boolean> {
  const { entries } = await surveyCheckout(checkout, stateHome(), { signal });
  return entries.some(({ zone, kind, stats }) => {
    // An install in any other project sets the change time of a hard-linked file.
    const changedAt = stats.isFile() && stats.nlink > 1 ? stats.mtimeMs : stats.ctimeMs;
    return zone === "dependencies" && kind === "dependencies" && changedAt >= since;
  });
}

/** The folders that are no longer as they were stamped. */
export async function changedDependencies(checkout: string, stamps: DependencyStamps): Promise<string[]> {
  const { signal } = new AbortController();
  const now = stampDependencies(await surveyCheckout(checkout, stateHome(), { signal }));
  return Object.keys(stamps).filter(
    (folder) => (isAbsolute(folder) ? stampPython(folder) : now[folder]) !== stamps[folder],
  );
}
