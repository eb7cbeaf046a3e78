// What the checkout has built must not answer for files that differ from those it was built from.
import { readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { type Bytes, bytePath, decode } from "../../../git/bytes.ts";
import type { Repo } from "../../../git/repo.ts";
import { ABSENT, changedEntries, type TreeEntryChange } from "../../../workspace/changes.ts";
import { realPath } from "../../../workspace/move-path.ts";
import { isInside, statInTree, within } from "../../../workspace/paths.ts";
import type { ProvingCopy } from "../../../workspace/proving-copy.ts";
import { snapshotCheckout } from "../../../workspace/snapshot.ts";
import { LINK_MODE } from "../../sending/links.ts";
import { outdateCargo } from "./cargo.ts";
import { outdateCmake } from "./cmake.ts";
import { outdateConfigured } from "./configured.ts";
import { outdateAllCompiled, outdateShadowed, outdateUnpacked } from "./headers.ts";
import { OBJECT, outdateTargets, removeStaleObjects } from "./make.ts";
import { makefilesAbove } from "./make-targets.ts";
import { orphansOf } from "./orphans.ts";
import { removeFiles, type StaleCopy } from "./stale-copy.ts";
import { outdateTypeScript } from "./typescript.ts";
import { builtFrom } from "./uncommitted.ts";

/** These tools know what each of their files was made from. */
const SELF_KEEPING = /(^|\/)(CMakeFiles|target|node_modules|site-packages)\//;
const SELF_KEEPING_MARK = /\/(CMakeCache\.txt|build\.ninja)$/;

interface Difference {
  tree: string;
  /** From the proof's base to `tree`. */
  entries: TreeEntryChange[];
  /** Whether that base is the checkout as the job found it, and not a commit, say. */
  isFromCheckout: boolean;
  /** Whether `tree` is about to land, so that what the checkout has beyond it is left out on purpose. */
  isLanding: boolean;
  /** Whether the proof names a place outside the copy, or some proof of the project may have built in one. */
  outside: "named" | "possible" | null;
}

/** Returns the ignored files that it only gave a new date, which no build has written. */
export async function outdateBuilds(
  repo: Repo,
  copy: ProvingCopy,
  difference: Difference,
): Promise<string[]> {
  const brought = copy.broughtFiles();
  const paths = [...brought.keys()];
  const isInToolsFolder = within(paths.filter((path) => path.match(SELF_KEEPING_MARK)).map(bytePath.dirname));
  const built = paths.filter((path) => !path.match(SELF_KEEPING) && !isInToolsFolder(path));
  const makefiles = built.length > 0 ? makefilesAbove(copy.path, built) : new Map<string, string>();
  // It takes a look at the whole checkout, so only where the user's later or uncommitted work may be in a build.
  const mayDifferMore =
    built.some((path) => path.match(OBJECT)) ||
    makefiles.size > 0 ||
    (built.length > 0 && !difference.isFromCheckout);
  const more = mayDifferMore ? await sinceCheckout(repo, difference.tree) : [];
  const stale: StaleCopy = { repo, path: copy.path, changes: [...difference.entries, ...more] };
  const isOutput = (path: Bytes): boolean => ["build", "source"].includes(brought.get(path) ?? "");
  // Before any date is changed.
  removeFiles(stale, await orphansOf(stale, built.filter(isOutput), difference.tree));
  const dated = outdateLibraries(stale, copy, brought, difference);
  if (difference.outside === "named") await outdateAllCompiled(stale);
  if (stale.changes.length === 0) return dated;

  const links = stale.changes.filter(({ mode, oldMode }) => mode === LINK_MODE && oldMode !== ABSENT);
  for (const { path } of links) touchTarget(copy.path, path);
  await outdateTargets(stale, built.filter(isOutput), makefiles);
  await removeStaleObjects(stale, built, makefiles);
  if (paths.some((path) => path.match(OBJECT))) await outdateShadowed(stale);
  await outdateCmake(stale, paths);
  outdateCargo(stale, paths);
  await outdateTypeScript(stale, built, () => [...paths, ...copy.broughtDependencies()]);
  const configured = paths.filter((path) => isInToolsFolder(path) && !path.match(SELF_KEEPING));
  await outdateConfigured(stale, configured.filter(isOutput));
  if (!difference.isLanding) return dated;
  const own = new Set(difference.entries.map(({ path, oldObject }) => `${oldObject} ${path}`));
  const unshipped = more.filter(({ path, oldObject }) => !own.has(`${oldObject} ${path}`));
  removeFiles(
    stale,
    builtFrom(
      stale,
      built.filter((path) => brought.get(path) === "build"),
      unshipped,
    ),
  );
  return dated;
}

function outdateLibraries(
  stale: StaleCopy,
  copy: ProvingCopy,
  brought: ReturnType<ProvingCopy["broughtFiles"]>,
  { outside }: Difference,
): string[] {
  const paths = [...brought.keys()];
  const objects = paths.filter((path) => path.match(OBJECT) || path.match(/\.r(lib|meta)$/));
  if (objects.length === 0 && !outside) return [];
  // Without a build to go by, a package manager's own folders would be dated and copied again for every run.
  const libraries = copy
    .broughtDependencies()
    .filter((path) => objects.length > 0 || !path.match(SELF_KEEPING));
  const firstBuilt = (): number =>
    outside
      ? 0
      : objects.reduce(
          (first, path) => Math.min(first, statInTree(copy.path, path)?.mtimeMs ?? first),
          Infinity,
        );
  const sources = paths.filter((path) => brought.get(path) === "source");
  return outdateUnpacked(stale, [...libraries, ...sources], firstBuilt).map(decode);
}

async function sinceCheckout(repo: Repo, tree: string): Promise<TreeEntryChange[]> {
  const checkout = await snapshotCheckout(repo);
  return changedEntries(repo, checkout.tree, tree);
}

/** Build tools go by the date of what a link leads to, and that file has not changed. */
function touchTarget(copy: string, link: Bytes): void {
  const target = realPath(join(copy, decode(link)));
  const stats = isInside(copy, target) && statSync(target, { throwIfNoEntry: false });
  if (!stats) return;
  const below = stats.isDirectory() ? readdirSync(target, { recursive: true, withFileTypes: true }) : [];
  const files = below.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  const now = new Date();
  for (const file of [target, ...files]) utimesSync(file, now, now);
}
