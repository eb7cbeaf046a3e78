// A proving copy belongs to the checkout, not to a job. Every run of a proof starts from a known state in it.
import { mkdirSync } from "node:fs";
import { decode } from "../git/bytes.ts";
import type { Repo } from "../git/repo.ts";
import { workspacePath } from "../store/paths.ts";
import type { Snapshot } from "./change-types.ts";
import type { BringOptions, Environment } from "./environment/bring.ts";
import { stampOf } from "./environment/files.ts";
import { type Brought, readManifest } from "./environment/manifest.ts";
import { isRenewalDue, renewRustcCaches } from "./environment/rustc-cache.ts";
import { realPath } from "./move-path.ts";
import { statInTree } from "./paths.ts";
import { snapshotCheckout } from "./snapshot.ts";
import type { FillOptions, Furnishings, Workspace } from "./workspace.ts";
import { fillWorkspace, indexOf, snapshotWorkspace } from "./workspace.ts";

export type { Environment } from "./environment/bring.ts";
export type { LeftOut } from "./environment/left-out.ts";

export interface ProvingCopy {
  path: string;
  /** Sets the files to `tree`, by default the snapshot's, and the checkout's environment. Nothing of an earlier run is left. */
  bringTo(snapshot: Snapshot, signal: AbortSignal, tree?: FillOptions["tree"]): Promise<Environment>;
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
  let untouched: FillOptions["untouched"];
  return {
    path: workspace.path,
    async bringTo(snapshot, signal, tree = snapshot.tree) {
      // It will hold the user's secrets.
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const furnishings = await fillWorkspace(workspace, snapshot, {
        tree,
        withheld: [],
        found: "leftovers",
        environment: { audience: "proof", makeRoom },
        neverEarlier: mayHaveBuiltOutside?.(),
        untouched,
        signal,
      });
      untouched = undefined;
      return (furnishings as Furnishings).environment;
    },
    presentTree: async () => (await snapshotWorkspace(workspace, ["source"])).tree,
    async renewRustcCache(tree, { rustcCaches }, build) {
      if (rustcCaches.length === 0 || !isRenewalDue(folder)) return false;
      if ((await snapshotCheckout(repo)).tree !== tree) return false;
      untouched = await renewRustcCaches({ ...workspace, index: indexOf(workspace) }, rustcCaches, build);
      return true;
    },
    async rebuiltFiles() {
      const rebuilt = [...readManifest(folder)].filter(([path, { kind, stamp }]) => {
        const present = ["build", "cache", "source"].includes(kind) && statInTree(workspace.path, path);
        return present && stampOf(present) !== stamp;
      });
      return rebuilt.map(([path, { kind }]) => ({ path: decode(path), kind }));
    },
  };
}
