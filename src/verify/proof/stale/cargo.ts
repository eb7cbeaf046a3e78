// Cargo knows when to build again, but takes away nothing that it has made.
import { readFileSync } from "node:fs";
import { type Bytes, bytes, decode, onDisk } from "../../../git/bytes.ts";
import { statInTree } from "../../../workspace/paths.ts";
import { removeFiles, type StaleCopy } from "./stale-copy.ts";

/** Cargo puts back at no cost those that the manifest still names. */
const PROGRAM = /(^|\/)target\/([^/]+\/)?(debug|release)\/(examples\/)?[^/.]+$/;
/** In the `OUT_DIR` of the package that it captures. */
const GENERATED = /(?:^|\/)target\/(?:[^/]+\/){1,2}build\/([\w-]+)-[0-9a-f]{16}\/out\//;
const MANIFEST = /(^|\/)Cargo\.toml$/;
const BUILD_SCRIPT = /(?<=^|\/)build\.rs$/;

/** `built` is the checkout's build output in the copy. */
export function outdateCargo(copy: StaleCopy, built: Bytes[]): void {
  const changed = copy.changes.map(({ path }) => path);
  const hasNewManifest = changed.some((path) => path.match(MANIFEST));
  const regenerating = new Set(
    changed.filter((path) => path.match(BUILD_SCRIPT)).flatMap((path) => packageOf(copy, path) ?? []),
  );
  if (!hasNewManifest && regenerating.size === 0) return;
  const isStale = (path: Bytes): boolean => {
    const owner = path.match(GENERATED)?.[1];
    return owner ? regenerating.has(decode(owner)) : hasNewManifest && !!path.match(PROGRAM);
  };
  removeFiles(copy, built.filter(isStale));
}

function packageOf(copy: StaleCopy, script: Bytes): string | undefined {
  const manifest = bytes`${script.replace(BUILD_SCRIPT, "")}Cargo.toml`;
  if (!statInTree(copy.path, manifest)?.isFile()) return;
  const text = readFileSync(onDisk(copy.path, manifest), "utf8");
  return text.match(/^\[package\].*?^\s*name\s*=\s*["']([\w-]+)/ms)?.[1];
}
