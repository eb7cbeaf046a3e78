// A copy starts with the user's refs as one packed file, however many there are.
import { globSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { decode, encode, git, onDisk } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { statInTree } from "./paths.ts";

/** The refs that the copy began with, which tells the agent's branches from the user's. */
const INHERITED = "inherited-refs";

/** The user's branches, tags and remote refs, as "OBJECT NAME TARGET" lines. Only a symbolic ref has a target. */
export function listRefs(repo: Repo): Promise<string> {
  const format = "--format=%(objectname) %(refname) %(symref)";
  return git(repo, ["for-each-ref", format, "refs/heads", "refs/remotes", "refs/tags"]);
}

/** Leaves out `branch`, which may have moved since the snapshot, and what could not exist beside it. */
export function writeRefs(gitDir: string, listing: string, branch: string | null): void {
  const own = branch === null ? null : encode(`refs/heads/${branch}/`);
  let packed = "# pack-refs with: sorted \n";
  for (const [, object, name = "", target] of listing.matchAll(/^(\w+) ([^ ]+) (.*)$/gm)) {
    if (own && (own.startsWith(`${name}/`) || name.startsWith(own))) continue;
    if (target) {
      mkdirSync(onDisk(gitDir, dirname(name)), { recursive: true });
      writeFileSync(onDisk(gitDir, name), `ref: ${target}\n`, "latin1");
    } else packed += `${object} ${name}\n`;
  }
  for (const file of ["packed-refs", INHERITED]) writeFileSync(join(gitDir, file), packed, "latin1");
}

/**
 * The stash and the branches of the copy at `path` that are neither at its HEAD, nor at `start`, nor where a
 * ref of the user's was. The agent's refs are only read as data.
 */
export function refsSetAside(path: string, start: string | null): string[] {
  const read = (name: string): string =>
    statInTree(path, `.git/${name}`)?.isFile() ? readFileSync(onDisk(path, `.git/${name}`), "latin1") : "";
  const head = read("HEAD").trimEnd();
  if (!head) return [];

  const refs = new Map<string, string>();
  for (const [, object = "", name = ""] of read("packed-refs").matchAll(
    /^(\w+) (refs\/(?:heads\/.*|stash))$/gm,
  ))
    refs.set(name, object);
  for (const name of ["refs/stash", ...globSync("refs/heads/**", { cwd: join(path, ".git") }).map(encode)]) {
    const object = read(name).match(/^\w+$/m)?.[0];
    if (object) refs.set(name, object);
  }
  const covered = new Set([start, refs.get(head.slice("ref: ".length)) ?? head]);
  for (const [object] of read(INHERITED).matchAll(/^\w+/gm)) covered.add(object);
  return [...refs].filter(([, object]) => !covered.has(object)).map(([name]) => decode(name));
}
