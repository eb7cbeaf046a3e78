// A copy starts with the user's refs as one packed file, however many there are.
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Bytes, bytes, decode, encode, fromLatin1, NO_BYTES, onDisk } from "../../git/bytes.ts";
import { gitBytes } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { makeParent, statInTree } from "../paths.ts";

/** The refs that the copy began with, which tells the agent's branches from the user's. */
const INHERITED = "inherited-refs";

/** The user's branches, tags and remote refs, as "OBJECT NAME TARGET" lines. Only a symbolic ref has a target. */
export function listRefs(repo: Repo): Promise<Bytes> {
  const format = "--format=%(objectname) %(refname) %(symref)";
  return gitBytes(repo, ["for-each-ref", format, "refs/heads", "refs/remotes", "refs/tags"]);
}

/** Leaves out `branch`, which may have moved since the snapshot, and what could not exist beside it. */
export function writeRefs(gitDir: string, listing: Bytes, branch: string | null): void {
  const own = branch === null ? null : encode(`refs/heads/${branch}/`);
  let packed = "# pack-refs with: sorted \n";
  for (const [, object, name = NO_BYTES, target] of listing.matchAll(/^(\w+) ([^ ]+) (.*)$/gm)) {
    if (own && (own.startsWith(bytes`${name}/`) || name.startsWith(own))) continue;
    if (target) {
      makeParent(gitDir, name);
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
  return [...readRefs(path, start).setAside.keys()].map(decode);
}

interface CopyRefs {
  /** Each one's commit, by its name. */
  setAside: Map<Bytes, string>;
  /** Newest first. */
  stashes: string[];
  /** The commits that the copy began with. */
  inherited: string[];
  head: string | null;
  /** The commits that HEAD was switched or reset away from, newest first. */
  left: string[];
}

export function readRefs(path: string, start: string | null): CopyRefs {
  const read = (name: Bytes): string => {
    const file = bytes`.git/${name}`;
    return statInTree(path, file)?.isFile() ? readFileSync(onDisk(path, file), "latin1") : "";
  };
  const head = read(bytes`HEAD`).replace(/\r?\n$/, "");
  if (!head) return { setAside: new Map(), stashes: [], inherited: [], head: null, left: [] };

  const refs = new Map<Bytes, string>();
  for (const [, object = "", name = ""] of read(bytes`packed-refs`).matchAll(
    /^(\w+) (refs\/(?:heads\/.*|stash))$/gm,
  ))
    refs.set(fromLatin1(name), object);
  for (const name of ["refs/stash", ...globSync("refs/heads/**", { cwd: join(path, ".git") })].map(encode)) {
    const object = read(name).match(/^\w+$/m)?.[0];
    if (object) refs.set(name, object);
  }
  const inherited = [...(start ? [start] : []), ...(read(encode(INHERITED)).match(/^\w+/gm) ?? [])];
  const tip = refs.get(fromLatin1(head.slice("ref: ".length))) ?? head.match(/^[0-9a-f]+$/)?.[0] ?? null;
  const covered = new Set([...inherited, tip]);
  const stash = refs.get(bytes`refs/stash`);
  const logged = read(bytes`logs/refs/stash`).match(/(?<=^\w+ )\w+/gm) ?? [];
  return {
    setAside: new Map([...refs].filter(([, object]) => !covered.has(object))),
    stashes: stash ? [...new Set([stash, ...logged.toReversed()])] : [],
    inherited,
    head: tip,
    left: leftBehind(read(bytes`logs/HEAD`)).filter((object) => !covered.has(object)),
  };
}

/** A commit that was amended or rebased lives on in its successor. */
function leftBehind(log: string): string[] {
  const left = new Set<string>();
  for (const [, from = "", to, action = ""] of log.matchAll(
    /^([0-9a-f]+) ([0-9a-f]+) [^\t\n]*\t?([^:\n]*)/gm,
  )) {
    if (from === to || /^0+$/.test(from)) continue;
    left.delete(from);
    if (/^(checkout|reset|rebase \(abort\)|)$/.test(action)) left.add(from);
  }
  return [...left].reverse();
}
