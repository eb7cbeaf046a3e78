// What the checkout has built must not answer for files that differ from those it was built from.
import { readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { type Bytes, bytePath, decode, onDisk } from "../../../git/bytes.ts";
import type { Repo } from "../../../git/repo.ts";
import { ABSENT, changedEntries, type TreeEntryChange } from "../../../workspace/changes.ts";
import { realPath } from "../../../workspace/move-path.ts";
import { isInside, within } from "../../../workspace/paths.ts";
import type { ProvingCopy } from "../../../workspace/proving-copy.ts";
import { snapshotCheckout } from "../../../workspace/snapshot.ts";
import { forgetChangedDefaults } from "./cmake-cache.ts";
import { findCompiled, outdateCompiled } from "./compiled.ts";
import { orphansOf } from "./orphans.ts";

/** These tools know what each of their files was made from. */
const SELF_KEEPING = /(^|\/)(CMakeFiles|target|node_modules|site-packages)\//;
const SELF_KEEPING_MARK = /\/(CMakeCache\.txt|build\.ninja)$/;
const LINK = "120000";

interface Difference {
  tree: string;
  /** From the proof's base to `tree`. */
  entries: TreeEntryChange[];
  /** Whether that base is the checkout as the job found it, and not a commit, say. */
  isFromCheckout: boolean;
}

export async function outdateBuilds(repo: Repo, copy: ProvingCopy, difference: Difference): Promise<void> {
  const brought = copy.broughtFiles();
  const paths = [...brought.keys()];
  const isInToolsFolder = within(paths.filter((path) => path.match(SELF_KEEPING_MARK)).map(bytePath.dirname));
  const built = paths.filter((path) => !path.match(SELF_KEEPING) && !isInToolsFolder(path));
  const compiled = findCompiled(copy.path, built, (path) => brought.get(path) === "build");
  // It takes a look at the whole checkout, so only where the user's later or uncommitted work may be in a build.
  const mayDifferMore = compiled.length > 0 || (built.length > 0 && !difference.isFromCheckout);
  const more = mayDifferMore ? await sinceCheckout(repo, difference.tree) : [];
  const changes = [...difference.entries, ...more];
  if (changes.length === 0) return;

  const deleted = changes.filter(({ mode }) => mode === ABSENT).map(({ path }) => decode(path));
  const links = changes.filter(({ mode, oldMode }) => mode === LINK && oldMode !== ABSENT);
  for (const { path } of links) touchTarget(copy.path, path);
  await outdateCompiled(copy.path, compiled, changes);
  await forgetChangedDefaults(repo, copy.path, paths, changes);
  for (const path of await orphansOf(copy.path, built, deleted))
    rmSync(onDisk(copy.path, path), { force: true });
}

async function sinceCheckout(repo: Repo, tree: string): Promise<TreeEntryChange[]> {
  const checkout = await snapshotCheckout(repo);
  return checkout.tree === tree ? [] : changedEntries(repo, checkout.tree, tree);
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
