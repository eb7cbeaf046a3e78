// The user's ignored files where a change wants to write. No merge moves them, and no agent may be shown them.
import { advice } from "../../advice.ts";
import { ClaudorError, EXIT } from "../../errors.ts";
import { type Bytes, bytes, decode, encode } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { listTree } from "../edit-tree.ts";
import { namesAt, statInTree } from "../paths.ts";
import { snapshotCheckout } from "../snapshot.ts";

/** The files at or below `paths` that a snapshot leaves out. But for those of `replaces`, which the job was given. */
export async function ignoredInWay(repo: Repo, paths: string[], replaces: string[] = []): Promise<string[]> {
  const filesAt = (path: Bytes): Bytes[] => {
    const stats = statInTree(repo.cwd, path);
    if (!stats?.isDirectory() || path.endsWith("/.git")) return stats ? [path] : [];
    return namesAt(repo.cwd, path).flatMap((name) => filesAt(bytes`${path}/${name}`));
  };
  const files = paths.flatMap((path) => filesAt(encode(path))).map((path) => decode(path));
  if (files.length === 0) return [];
  const known = new Set([
    ...(await listTree(repo, (await snapshotCheckout(repo)).tree)).map(({ path }) => decode(path)),
    ...replaces.map((version) => version.slice(version.indexOf(" ") + 1)),
  ]);
  return files.filter((path) => !known.has(path));
}

export function describeInWay(ignored: string[]): string {
  return `would overwrite or remove what git ignores in your checkout: ${listSome(ignored.map(showPath), 20)}.`;
}

export function inWayError(job: string, ignored: string[], files: string[]): ClaudorError {
  return new ClaudorError("conflict", `Job ${job} ${describeInWay(ignored)} Nothing was changed.`, {
    fix: advice`Move that aside, then: ${{ op: "apply", job }}\nOr have its agent do without that path: ${{ op: "resume", job, example: "what to do instead" }}`,
    exit: EXIT.no,
    extra: { files },
  });
}
