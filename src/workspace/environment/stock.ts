// One stat walk over a copy, which tells what is still as we left it. Only a stamp vouches for a file, so it makes
// no difference what has run in the copy, or where an earlier fill was killed.
import { chmodSync, readdirSync, rmSync, type Stats } from "node:fs";
import { type Bytes, bytePath, bytes, decode, fromLatin1, NO_BYTES } from "../../git/bytes.ts";
import { isAsRecorded, readIndexFile } from "../../git/index-file.ts";
import { parentsOf } from "../paths.ts";
import { breather, look, raw, stampOf } from "./files.ts";
import type { Manifest } from "./manifest.ts";

export interface Stock {
  /** The part of the manifest that still holds. */
  intact: Manifest;
  /** The outermost paths that nothing vouches for. */
  foreign: Bytes[];
}

export interface StockOptions {
  signal: AbortSignal;
  /** Sets a folder's mode back and goes on inside, where it would be foreign otherwise. */
  restoreModes?: boolean;
  /** Without this, tracked files are foreign. An index that cannot be read is removed. */
  tracked?: { index: string; folderMode: number };
}

type Question = { copy: Bytes; manifest: string; options: Omit<StockOptions, "signal"> };
type Answer = { lost: Bytes[]; foreign: Bytes[] } | { error: object };

/** Below this, starting a thread takes longer than it saves. */
const FILES_FOR_A_THREAD = 5000;

/** A large copy is walked on a thread of its own, since this one has the checkout to walk meanwhile. */
export async function takeStock(copy: Bytes, manifest: Manifest, options: StockOptions): Promise<Stock> {
  if (manifest.size < FILES_FOR_A_THREAD) return walk(copy, manifest, options);
  const { signal, ...rest } = options;
  const { Worker } = await import("node:worker_threads");
  signal.throwIfAborted();
  // The manifest goes as text, which crosses faster than its objects.
  const workerData: Question = { copy, manifest: JSON.stringify([...manifest]), options: rest };
  const thread = new Worker(Bun.main, { workerData });
  const stop = (): void => void thread.terminate();
  signal.addEventListener("abort", stop);
  try {
    const answer = await new Promise<Answer>((resolve, reject) => {
      thread.on("message", resolve).on("error", reject);
      thread.on("exit", () =>
        reject(signal.reason ?? new Error(`The walk over ${decode(copy)} ended early.`)),
      );
    });
    signal.throwIfAborted();
    if ("error" in answer) throw Object.assign(new Error(), answer.error);
    const intact = new Map(manifest);
    for (const path of answer.lost) intact.delete(path);
    return { intact, foreign: answer.foreign };
  } finally {
    signal.removeEventListener("abort", stop);
  }
}

/** What that thread does. It enters through `main.ts`, since the executable has no other entry. */
export async function answerTakeStock(): Promise<void> {
  const { workerData, parentPort } = await import("node:worker_threads");
  const { copy, manifest: text, options }: Question = workerData;
  const manifest: Manifest = new Map(JSON.parse(text));
  const answer = await walk(copy, manifest, { ...options, signal: new AbortController().signal }).then(
    ({ intact, foreign }): Answer => ({
      lost: intact.size < manifest.size ? [...manifest.keys()].filter((path) => !intact.has(path)) : [],
      foreign,
    }),
    (error): Answer => ({ error: { ...error, message: error.message } }),
  );
  parentPort?.postMessage(answer);
}

async function walk(copy: Bytes, manifest: Manifest, options: StockOptions): Promise<Stock> {
  const { signal, restoreModes } = options;
  const tracked = options.tracked && trackedTests(options.tracked);
  const intact: Manifest = new Map();
  const foreign: Bytes[] = [];
  const breathe = breather(signal);
  const folders = [NO_BYTES];
  for (const folder of folders) {
    await breathe();
    for (const name of readdirSync(raw(bytes`${copy}/${folder}`), "latin1")) {
      const path = bytes`${folder}${fromLatin1(name)}`;
      const brought = manifest.get(path);
      const stats = (brought || tracked) && look(bytes`${copy}/${path}`);
      if (stats?.isDirectory()) {
        const mode = brought?.kind === "folder" ? Number(brought.stamp) : tracked?.folderMode(path);
        const isOurs = mode !== undefined && (restoreModes || ((stats.mode ^ mode) & 0o7777) === 0);
        if (isOurs && (stats.mode ^ mode) & 0o7777) chmodSync(raw(bytes`${copy}/${path}`), mode & 0o7777);
        if (isOurs && brought?.kind === "folder") intact.set(path, brought);
        if (isOurs) folders.push(bytes`${path}/`);
        else foreign.push(path);
      } else if (stats && brought?.stamp === stampOf(stats)) intact.set(path, brought);
      else if (!stats || !tracked?.isIntact(path, stats)) foreign.push(path);
    }
  }
  if (intact.size < manifest.size)
    for (const [path, brought] of manifest) if (brought.stamp === "") intact.set(path, brought);
  return { intact, foreign };
}

function trackedTests({ index: file, folderMode }: NonNullable<StockOptions["tracked"]>) {
  const index = readIndexFile(file);
  if (!index) rmSync(file, { force: true });
  const folders = new Set<Bytes>();
  for (const path of index?.entries.keys() ?? []) {
    if (!folders.has(bytePath.dirname(path))) for (const parent of parentsOf(path)) folders.add(parent);
  }
  return {
    folderMode: (path: Bytes) => (folders.has(path) ? folderMode : undefined),
    isIntact(path: Bytes, stats: Stats): boolean {
      const at = index?.entries.get(path);
      return !!index && at !== undefined && isAsRecorded(index, at, stats);
    },
  };
}
