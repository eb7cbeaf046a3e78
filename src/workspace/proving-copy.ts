// A proving copy belongs to the checkout, not to a job. Every run of a proof starts from a known state in it.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { type Bytes, decode, StoredBytes } from "../git/bytes.ts";
import type { Repo } from "../git/repo.ts";
import * as s from "../schema.ts";
import { readJsonCache, writePrivate } from "../store/files.ts";
import { workspacePath } from "../store/paths.ts";
import type { Snapshot } from "./change-types.ts";
import type { BringOptions, Environment } from "./environment/bring.ts";
import { stampOf } from "./environment/files.ts";
import { type Brought, type Manifest, readManifest } from "./environment/manifest.ts";
import { isRenewalDue, renewRustcCaches } from "./environment/rustc-cache.ts";
import { realPath } from "./move-path.ts";
import { statInTree } from "./paths.ts";
import { snapshotCheckout } from "./snapshot.ts";
import type { FillOptions, Furnishings, Workspace } from "./workspace.ts";
import { fillWorkspace, indexOf, snapshotWorkspace } from "./workspace.ts";

export type { Environment } from "./environment/bring.ts";
export type { LeftOut } from "./environment/left-out.ts";

/** The date of build output that is left in place, but must not pass for fresh. */
export const LONG_AGO = new Date("2000-01-01");

export interface ProvingCopy {
  path: string;
  /** Sets the files to `tree`, by default the snapshot's, and the checkout's environment. Nothing of an earlier run is left. */
  bringTo(snapshot: Snapshot, signal: AbortSignal, tree?: FillOptions["tree"]): Promise<Environment>;
  /** After `bringTo`: the checkout's ignored files here, but for dependencies. */
  broughtFiles(): Map<Bytes, Brought["kind"]>;
  broughtDependencies(): Bytes[];
  /** The files that git does not ignore, as they are now. */
  presentTree(): Promise<string>;
  /** The checkout's build output and caches that commands have rewritten here since `bringTo`. Never its data. */
  rebuiltFiles(): Promise<{ path: string; kind: Brought["kind"] }[]>;
  /** After `bringTo(tree)`: if it is due, and `tree` is the checkout's own, keeps rustc's cache from a run of `build`. */
  renewRustcCache(
    tree: string,
    environment: Environment,
    build: () => Promise<{ passed: boolean }>,
  ): Promise<boolean>;
}

/** The tracked files that a proof writes even on the checkout's own tree. A later date would stop make from doing so. */
const Regenerated = s.object({ holdsCheckout: s.boolean, paths: s.array(StoredBytes) });

interface ProvingOptions extends Pick<BringOptions, "makeRoom"> {
  mayHaveBuiltOutside?(): boolean;
}

/** The caller holds the lock of the folder that it is `keptIn`. */
export function provingCopy(
  repo: Repo,
  keptIn: string,
  { makeRoom, mayHaveBuiltOutside }: ProvingOptions = {},
): ProvingCopy {
  // Tools see their real working folder, so that is what moved files and variables must name.
  const folder = realPath(keptIn);
  const workspace: Workspace = { repo, folder, path: workspacePath(folder, repo.cwd), brought: [] };
  let manifest: Manifest = new Map();
  return {
    path: workspace.path,
    async bringTo(snapshot, signal, tree = snapshot.tree) {
      // It will hold the user's secrets.
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const file = join(folder, "regenerated.json");
      const last = readJsonCache(file, Regenerated);
      const paths = new Set(last?.paths);
      const note = (holdsCheckout: boolean): void =>
        writePrivate(file, JSON.stringify({ holdsCheckout, paths: [...paths] }));
      if (last?.holdsCheckout) note(false);
      const furnishings = await fillWorkspace(workspace, snapshot, {
        tree,
        withheld: [],
        found: "leftovers",
        environment: { audience: "proof", makeRoom },
        neverEarlier: mayHaveBuiltOutside?.(),
        mayGoBack: (path) => (last?.holdsCheckout ? paths.add(path) : paths).has(path),
        signal,
      });
      note((await tree) === snapshot.tree);
      ({ manifest } = furnishings as Furnishings);
      return (furnishings as Furnishings).environment;
    },
    broughtFiles() {
      const files = new Map<Bytes, Brought["kind"]>();
      manifest.forEach(({ kind }, path) => {
        if (kind !== "dependencies" && kind !== "folder") files.set(path, kind);
      });
      return files;
    },
    broughtDependencies: () =>
      [...manifest].flatMap(([path, { kind }]) => (kind === "dependencies" ? [path] : [])),
    presentTree: async () => (await snapshotWorkspace(workspace, ["source"])).tree,
    async renewRustcCache(tree, { rustcCaches }, build) {
      if (rustcCaches.length === 0 || !isRenewalDue(folder)) return false;
      if ((await snapshotCheckout(repo)).tree !== tree) return false;
      await renewRustcCaches({ ...workspace, index: indexOf(workspace) }, rustcCaches, build);
      return true;
    },
    async rebuiltFiles() {
      const rebuilt = [...readManifest(folder)].filter(([path, { kind, stamp }]) => {
        const present = ["build", "cache", "source"].includes(kind) && statInTree(workspace.path, path);
        return present && stampOf(present) !== stamp && present.mtimeMs !== LONG_AGO.getTime();
      });
      return rebuilt.map(([path, { kind }]) => ({ path: decode(path), kind }));
    },
  };
}
