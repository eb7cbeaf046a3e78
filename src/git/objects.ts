// Listing and copying objects, between the user's repository and its snapshot store.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent, writePrivate } from "../store/files.ts";
import { encode, joinLines } from "./bytes.ts";
import { type GitPlace, git, gitBytes } from "./git.ts";
import { copyLfsObjects } from "./lfs.ts";
import { type Repo, storeFor } from "./repo.ts";
import { storeOf, useStore } from "./snapshot-store.ts";

/** A store's note of each tree or commit whose files it holds in full. */
export const WHOLE = "whole";
const LATEST = "latest";

/** The store without the user's repository. `sample` is any of its ids, whose length tells the hash. */
export function storeAlone(store: string, sample: string): GitPlace {
  const format = sample.length === 64 ? "1\n[extensions]\nobjectFormat = sha256" : "0";
  for (const [name, text] of [
    ["HEAD", "ref: refs/none\n"],
    ["config", `[core]\nrepositoryFormatVersion = ${format}\n`],
  ] as const) {
    if (readIfPresent(join(store, name)) !== text) writePrivate(join(store, name), text);
  }
  mkdirSync(join(store, "refs"), { recursive: true });
  return { cwd: store, gitDir: store };
}

/** The trees or commits and their files, without history, and without what is in the trees of `except`. */
export async function objectsOf(place: GitPlace, ids: string[], except: string[] = []): Promise<string[]> {
  const input = joinLines([...ids.map((id) => `${id}^{tree}`), ...except.map((id) => `^${id}^{tree}`)]);
  // A partial clone lacks some, and fetches them when they are needed.
  const list = [
    "rev-list",
    "--objects",
    "--no-object-names",
    "--missing=allow-any",
    "--ignore-missing",
    "--stdin",
  ];
  return [...new Set([...ids, ...((await git(place, list, { input })).match(/\w+/g) ?? [])])];
}

export async function missingFrom(place: GitPlace, ids: string[], env = {}): Promise<string[]> {
  if (ids.length === 0) return [];
  const found = await git(place, ["cat-file", "--batch-check=%(objectname)", "--buffer"], {
    input: joinLines(ids),
    env,
  });
  return found.match(/^\w+(?= missing$)/gm) ?? [];
}

/** Asked through the repository itself, a partial clone would try to fetch them. */
export function missingFromRepository(repo: Repo, ids: string[]): Promise<string[]> {
  const env = { GIT_OBJECT_DIRECTORY: join(repo.commonDir, "objects") };
  return missingFrom(storeAlone(useStore(storeOf(repo.commonDir)), ids[0] ?? ""), ids, env);
}

/** Takes the objects as they are packed, which costs no compression. Returns the names of the new packs. */
export async function writePack(place: GitPlace, ids: string[], into: string): Promise<string[]> {
  if (ids.length === 0) return [];
  const pack = ["pack-objects", "-q", "--window=0", "--compression=1", "--delta-base-offset"];
  const written = await git(place, [...pack, join(into, "objects/pack/pack")], { input: joinLines(ids) });
  return written.match(/\w+/g) ?? [];
}

/**
 * Gives the store all that it lacks of these trees or commits, so that nothing the user does to the repository
 * can take them away. After the first time, that is only what has changed.
 */
export async function copyIntoStore(repo: Repo, ids: string[]): Promise<void> {
  const store = storeFor(repo);
  const notes = join(store, WHOLE);
  mkdirSync(notes, { recursive: true });
  const known = readdirSync(notes);
  const wanted = [...new Set(ids)].filter((id) => !known.includes(id));
  const last = wanted.at(-1);
  if (!last) return;
  const latest = known.includes(LATEST) ? readFileSync(join(notes, LATEST), "utf8") : "";
  const whole = [latest, ...ids].filter((id) => known.includes(id));
  const lacking = await missingFrom(storeAlone(store, last), await objectsOf(repo, wanted, whole));
  await writePack(repo, lacking, store);
  for (const id of wanted) writeFileSync(join(notes, id), "");
  writePrivate(join(notes, LATEST), last);
}

/**
 * Gives the user's repository what it lacks of `tree`, LFS content included. Call it before their index or a commit
 * of theirs names anything that claudor made, and only for a tree that is theirs to keep.
 */
export async function copyIntoRepository(repo: Repo, tree: string): Promise<void> {
  const changed = await objectsOf(repo, [tree], ["HEAD"]);
  const lacking = await missingFromRepository(repo, changed);
  await copyLfsObjects(repo, changed);
  if (lacking.length === 0) return;
  // Loose, and written by the user's own git, so that they get the repository's permissions.
  const pack = await gitBytes(repo, ["pack-objects", "-q", "--window=0", "--stdout"], {
    input: encode(joinLines(lacking)),
  });
  await gitBytes(repo, ["unpack-objects", "-q"], { input: pack, withoutStore: true });
}
