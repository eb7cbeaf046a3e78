// A proving copy belongs to the checkout, not to a job. Every run of a proof starts from a known state in it.
import { chmodSync, constants, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Bytes } from "../git/bytes.ts";
import { bytePath, bytes, decode, encode, NO_BYTES, StoredBytes } from "../git/bytes.ts";
import type { Repo } from "../git/repo.ts";
import * as s from "../schema.ts";
import { readJsonCache, writePrivate } from "../store/files.ts";
import type { Snapshot } from "./change-types.ts";
import type { Environment } from "./environment/bring.ts";
import { breather, look, namesIn, raw, removeAll, stampOf } from "./environment/files.ts";
import type { Manifest } from "./environment/manifest.ts";
import { readManifest } from "./environment/manifest.ts";
import { parentsOf, statInTree } from "./paths.ts";
import type { Furnishings, Workspace } from "./workspace.ts";
import { fillWorkspace, indexOf, snapshotWorkspace, workspacePath } from "./workspace.ts";

export type { Environment } from "./environment/bring.ts";
export type { LeftOut } from "./environment/left-out.ts";

export interface ProvingCopy {
  path: string;
  /** Sets the files to `snapshot.tree` and the checkout's environment. Nothing of an earlier run is left. */
  bringTo(snapshot: Snapshot, signal: AbortSignal): Promise<Environment>;
  /** The files that git does not ignore, as they are now. */
  presentTree(): Promise<string>;
  /** The checkout's build output and caches that commands have rewritten here since `bringTo`. Never its data. */
  rebuiltFiles(): Promise<string[]>;
}

/** The tree's files as `bringTo` left them. It holds only together with that very index. */
const TrackedRecord = s.object({
  index: s.string,
  /** A file's stamp, or a folder's mode. */
  stamps: s.array(s.pair(StoredBytes, s.string)),
});
type TrackedRecord = s.Infer<typeof TrackedRecord>;

/** The copy kept in `folder`, whose lock the caller holds. */
export function provingCopy(repo: Repo, folder: string): ProvingCopy {
  const workspace: Workspace = { repo, folder, path: workspacePath(folder, repo.cwd), brought: [] };
  return {
    path: workspace.path,
    async bringTo(snapshot, signal) {
      // It will hold the user's secrets.
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const manifest = await sweep(workspace, signal);
      const { environment, tracked } = (await fillWorkspace(workspace, snapshot, {
        tree: snapshot.tree,
        withheld: [],
        environment: { audience: "proof", manifest, signal },
      })) as Furnishings;
      saveTracked(workspace, tracked);
      return environment;
    },
    presentTree: async () => (await snapshotWorkspace(workspace)).tree,
    async rebuiltFiles() {
      const rebuilt = [...readManifest(folder)].filter(([path, { kind, stamp }]) => {
        const present = ["build", "cache", "source"].includes(kind) && statInTree(workspace.path, path);
        return present && stampOf(present) !== stamp;
      });
      return rebuilt.map(([path]) => decode(path)).sort();
    },
  };
}

const trackedFile = ({ folder }: Workspace): string => join(folder, "tracked.json");

function indexStamp(workspace: Workspace): string | undefined {
  const stats = look(encode(indexOf(workspace)));
  return stats && stampOf(stats);
}

function saveTracked(workspace: Workspace, tracked: Furnishings["tracked"]): void {
  const copy = encode(workspace.path);
  const stamps = new Map([[NO_BYTES, String(look(copy)?.mode)]]);
  for (const [path, stats] of tracked) {
    // An empty submodule is a folder, which git makes again.
    if (!stats.isDirectory()) stamps.set(path, stampOf(stats));
    for (const parent of parentsOf(path)) {
      if (!stamps.has(parent)) stamps.set(parent, String(look(bytes`${copy}/${parent}`)?.mode));
    }
  }
  writePrivate(
    trackedFile(workspace),
    JSON.stringify({
      index: indexStamp(workspace) ?? "",
      stamps: [...stamps],
    } satisfies TrackedRecord),
  );
}

/**
 * Removes all that is not as we left it, and returns the part of the manifest that still holds. Only a stamp
 * vouches for a file, so it makes no difference where an earlier `bringTo` was killed.
 */
async function sweep(workspace: Workspace, signal: AbortSignal): Promise<Manifest> {
  const copy = encode(workspace.path);
  const record = readJsonCache(trackedFile(workspace), TrackedRecord);
  const trusted = record !== null && record.index === indexStamp(workspace);
  if (!trusted) rmSync(indexOf(workspace), { force: true });
  rmSync(`${indexOf(workspace)}.lock`, { force: true });
  const tracked = new Map(trusted ? record.stamps : []);
  const earlier = readManifest(workspace.folder);
  const intact: Manifest = new Map([...earlier].filter(([, { stamp }]) => stamp === ""));
  const breathe = breather(signal);

  const sweepFolder = async (folder: Bytes): Promise<void> => {
    await breathe();
    for (const name of namesIn(bytes`${copy}/${folder}`)) {
      const path = bytes`${folder}${name}`;
      const [stats, brought] = [look(bytes`${copy}/${path}`), earlier.get(path)];
      if (!stats) continue;
      const mode = brought?.kind === "folder" ? brought.stamp : tracked.get(path);
      if (stats.isDirectory() && isFolderMode(mode)) {
        if (String(stats.mode) !== mode) chmodSync(raw(bytes`${copy}/${path}`), Number(mode) & 0o7777);
        if (brought?.kind === "folder") intact.set(path, brought);
        await sweepFolder(bytes`${path}/`);
      } else if (brought?.stamp === stampOf(stats)) intact.set(path, brought);
      else if (tracked.get(path) !== stampOf(stats)) removeAll(bytes`${copy}/${path}`);
    }
  };

  clearWayTo(encode(workspace.folder), copy);
  if (look(copy)) {
    chmodSync(raw(copy), Number(tracked.get(NO_BYTES) ?? 0o755) & 0o7777);
    await sweepFolder(NO_BYTES);
  }
  return intact;
}

/** A proof can also write to `..`. The links to the checkout's neighbours there are made again for each command. */
function clearWayTo(folder: Bytes, copy: Bytes): void {
  for (const step of [...parentsOf(copy), copy].filter((path) => path.length > folder.length)) {
    const parent = bytePath.dirname(step);
    if (parent !== folder) {
      chmodSync(raw(parent), 0o755);
      for (const name of namesIn(parent))
        if (name !== bytePath.basename(step)) removeAll(bytes`${parent}/${name}`);
    }
    if (look(step)?.isDirectory()) continue;
    removeAll(step);
    break;
  }
}

function isFolderMode(stamp: string | undefined): boolean {
  return (Number(stamp) & constants.S_IFMT) === constants.S_IFDIR;
}
