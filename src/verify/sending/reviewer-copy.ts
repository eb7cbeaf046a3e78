import { decode } from "../../git/bytes.ts";
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { ABSENT, describeChange } from "../../workspace/changes.ts";
import { editTree, listTree, type TreeEntry, writeBlob } from "../../workspace/edit-tree.ts";
import type { Source } from "../../workspace/snapshot.ts";
import { eachBlob } from "./blobs.ts";
import { matchBarred } from "./denied.ts";
import { pathsOf } from "./filter.ts";
import { findSecretBlobs, withoutSecrets } from "./hide-values.ts";
import { type Instructions, instructionsOf } from "./instruction-files.ts";
import { knownSecrets } from "./known-secrets.ts";
import type { LeftOut } from "./left-out.ts";
import { withoutOutwardLinks } from "./links.ts";

const IDENTITY = ["-c", "user.name=claudor", "-c", "user.email=claudor@localhost"];

export interface CopyOptions {
  /** What the filter took out of the change under review. */
  leftOut?: LeftOut[];
  /** The tree whose instruction and ignore files take the place of the snapshot's. */
  base?: string;
  /** Keeps git's history, unless HEAD has something to withhold. */
  history?: boolean;
}

/**
 * What a reviewer's workspace is filled from: the snapshot, without the files that are named like secrets or denied
 * to agents, and with the secrets in all others hidden. No link leads out of it. Its HEAD gets the same treatment, and
 * has no history that would lead to them.
 */
export async function reviewerCopy(
  source: Source,
  { leftOut = [], base, history }: CopyOptions = {},
): Promise<Source> {
  const { repo, snapshot } = source;
  if (snapshot.sealed) return source;
  const committed = snapshot.head && (await git(repo, ["rev-parse", `${snapshot.head}^{tree}`])).trim();
  const trees = [snapshot.tree, committed, base].filter((tree) => typeof tree === "string");
  const keys = await knownSecrets(repo, trees);
  const [uncommitted, instructions, holders] = await Promise.all([
    describeChange(repo, committed ?? snapshot.tree, snapshot.tree),
    base ? instructionsOf(repo, base) : null,
    findSecretBlobs(repo, trees, keys),
  ]);
  const isBarred = matchBarred(repo.cwd);
  const secrets = [
    ...leftOut.filter(({ reason }) => reason === "secret" || reason === "denied"),
    ...uncommitted.files.filter((file) => pathsOf(file).some(isBarred)),
  ];
  const withheld = new Set(secrets.map(({ path }) => path));
  const screen = {
    instructions,
    holders,
    keys,
    isWithheld: (path: string) => withheld.has(path) || !!isBarred(path),
  };
  const files = screened(repo, snapshot.tree, screen);
  const [tree, headTree] = await Promise.all([
    files,
    committed === snapshot.tree ? files : committed && screened(repo, committed, screen),
  ]);
  if (history && headTree === committed) return { repo, snapshot: { ...snapshot, tree } };
  const head =
    headTree &&
    (await git(repo, [...IDENTITY, "commit-tree", "--no-gpg-sign", "-m", "HEAD", headTree])).trim();
  return { repo, snapshot: { ...snapshot, tree, head, sealed: true } };
}

interface Screen {
  instructions: Instructions | null;
  /** Blobs that hold a secret. */
  holders: Set<string>;
  keys: string[];
  isWithheld(path: string): boolean;
}

async function screened(
  repo: Repo,
  tree: string,
  { instructions, holders, keys, isWithheld }: Screen,
): Promise<string> {
  const own = await listTree(repo, tree);
  const kept = [
    ...own.filter(({ path }) => !instructions?.covers(decode(path))),
    ...(instructions?.entries ?? []),
  ].filter(({ path }) => !isWithheld(decode(path)));

  const safe = new Map<string, string>();
  const holding = kept.map(({ object }) => object).filter((object) => holders.has(object));
  for await (const [object, content] of eachBlob(repo, holding, () => true))
    safe.set(object, await writeBlob(repo, withoutSecrets(content, keys) ?? content));

  const hidden = kept.map((entry) => ({ ...entry, object: safe.get(entry.object) ?? entry.object }));
  const wanted = await withoutOutwardLinks(repo, hidden);
  const key = ({ path, mode, object }: TreeEntry): string => `${mode} ${object} ${path}`;
  const [had, stays] = [new Set(own.map(key)), new Set(wanted.map(key))];
  return editTree(repo, tree, [
    ...own.filter((entry) => !stays.has(key(entry))).map((entry) => ({ ...entry, mode: ABSENT })),
    ...wanted.filter((entry) => !had.has(key(entry))),
  ]);
}
