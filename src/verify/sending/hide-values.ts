// Secrets inside files that are otherwise sent.
import { join } from "node:path";
import { agentKeys } from "../../agents/credentials.ts";
import { type Bytes, fromLatin1, latin1 } from "../../git/bytes.ts";
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import * as s from "../../schema.ts";
import { readJsonCache, writeCache } from "../../store/files.ts";
import { cacheFolder } from "../../store/paths.ts";
import { hideKeys } from "../../text/secrets.ts";
import { fromUtf16 } from "../../workspace/hide-secrets.ts";
import { eachBlob } from "./blobs.ts";
import { hideDotenvValues } from "./dotenv.ts";
import { MAX_SCANNED_BYTES } from "./known-secrets.ts";

/** Hides well-known kinds of key, secret settings, and the `keys`. Whatever goes to a reviewer needs those of `knownSecrets`. */
export function hideSecrets(text: string, keys = agentKeys()): string {
  return hideDotenvValues(hideKeys(text, keys));
}

/** A file's text with its secrets hidden, or null if it has none. */
export function withoutSecrets(content: Bytes, keys: string[]): Bytes | null {
  const text = latin1(fromUtf16(content));
  const hidden = hideSecrets(text, keys);
  return hidden === text ? null : fromLatin1(hidden);
}

const Scan = s.object({ trees: s.strings, holders: s.strings });

/** The blobs that hold a secret, among them all those of `trees`. Only what is new since the last call is read. */
export async function findSecretBlobs(repo: Repo, trees: string[], keys: string[]): Promise<Set<string>> {
  const file = join(
    cacheFolder(),
    `secret-blobs-4-${Bun.hash([repo.cwd, ...keys.toSorted()].join("\0")).toString(36)}`,
  );
  const last = readJsonCache(file, Scan) ?? { trees: [], holders: [] };
  const list = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing"];
  const fresh = await git(repo, [...list, ...trees, ...last.trees.map((tree) => `^${tree}`)]);
  const holders = new Set(last.holders);
  const objects = fresh.split("\n").filter(Boolean);
  for await (const [object, content] of eachBlob(repo, objects, (_, size) => size <= MAX_SCANNED_BYTES)) {
    if (withoutSecrets(content, keys)) holders.add(object);
  }
  writeCache(file, JSON.stringify({ trees, holders: [...holders] }));
  return holders;
}
