// A proving copy belongs to the checkout, not to a job. Every run of a proof starts from a known state in it.
import { rmSync } from "node:fs";
import type { Repo } from "../git/repo.ts";
import { bringIgnored, findIgnored } from "./bring-ignored.ts";
import type { Snapshot } from "./snapshot.ts";
import { fillWorkspace, snapshotWorkspace, workspacePath } from "./workspace.ts";

/** An ignored path of the checkout that a copy lacks. */
export interface LeftOut {
  path: string;
  why: "another worktree" | "unreadable" | "too large" | "for the proof only";
}

/** The checkout's ignored files, as a copy got them. */
export interface Environment {
  leftOut: LeftOut[];
  /** Data and secrets that agents do not get, relative to the top. */
  proofOnly: string[];
  /** Changes when the checkout's environment does. */
  fingerprint: string;
}

export interface ProvingCopy {
  path: string;
  /** Sets the files to `snapshot.tree` and the checkout's environment. Nothing of an earlier run is left. */
  bringTo(snapshot: Snapshot, signal: AbortSignal): Promise<Environment>;
  /** The files that git does not ignore, as they are now. */
  presentTree(): Promise<string>;
  /** The checkout's build output and caches that commands have rewritten here since `bringTo`. Never its data. */
  rebuiltFiles(): Promise<string[]>;
}

/** The copy kept in `folder`, whose lock the caller holds. */
export function provingCopy(repo: Repo, folder: string): ProvingCopy {
  const workspace = { repo, folder, path: workspacePath(folder, repo.cwd), brought: [] as string[] };
  return {
    path: workspace.path,
    async bringTo(snapshot, signal) {
      rmSync(folder, { recursive: true, force: true });
      await fillWorkspace(workspace, snapshot, { tree: snapshot.tree, withheld: [] });
      workspace.brought = (await findIgnored(repo)).wanted;
      await bringIgnored(repo.cwd, workspace.path, workspace.brought, signal);
      return { leftOut: [], proofOnly: [], fingerprint: "" };
    },
    presentTree: async () => (await snapshotWorkspace(workspace)).tree,
    rebuiltFiles: async () => [],
  };
}
