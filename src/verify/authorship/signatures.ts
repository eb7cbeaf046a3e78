// What commits say of who wrote them. It is all that travels to another machine.
import { join } from "node:path";
import { type Authors, Vendor, vendorOfModel } from "../../agents/vendor.ts";
import { decode, splitNul } from "../../git/bytes.ts";
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { readIfPresent } from "../../store/files.ts";
import { ABSENT, type TreeEntryChange } from "../../workspace/changes.ts";

/** The addresses that agents sign their commits with. A person's name, such as Claude, tells nothing. */
const SIGNATURES: [RegExp, Authors][] = [
  [/<noreply@anthropic\.com>/i, ["anthropic"]],
  [/<(noreply|codex)@openai\.com>/i, ["openai"]],
  [/<cursoragent@cursor\.com>/i, ["cursor", null]],
];
/** Anywhere in the message: a squash puts them in its middle, and `git merge --squash` sets them in by four. */
const TRAILER = /^(?: {4})*(co-authored-by|model-vendor):(.*)$/gim;

export interface Commits {
  from: string | null;
  to: string | null;
  /** Whether the files are the checkout's, where a commit may be half made. */
  inCheckout?: boolean;
}

/** For the commits that claudor makes. */
export function vendorTrailers(authors: Authors): string[] {
  return authors.map((vendor) => `Model-vendor: ${vendor ?? "unknown"}`);
}

/** For each of the files, the vendors that its commits name, with null for a commit that names none. */
export async function signedAuthors(
  repo: Repo,
  commits: Commits,
  files: TreeEntryChange[],
): Promise<Map<string, Authors>> {
  const all = await Promise.all([committed(repo, commits), commits.inCheckout ? halfMade(repo) : []]);
  const byPath = new Map<string, Authors>();
  for (const { vendors, paths } of all.flat())
    for (const path of paths) byPath.getOrInsert(path, []).push(...vendors);
  // What was signed under a name that is gone may have been moved into any new file.
  const kept = new Set(files.filter(({ mode }) => mode !== ABSENT).map(({ path }) => decode(path)));
  const moved = new Set([...byPath].flatMap(([path, by]) => (kept.has(path) ? [] : by.filter(Boolean))));
  return new Map(
    files.map(({ path, oldMode }) => [
      decode(path),
      [...new Set([...(byPath.get(decode(path)) ?? []), ...(oldMode === ABSENT ? moved : [])])],
    ]),
  );
}

type Signed = { vendors: Authors; paths: string[] };

async function committed(repo: Repo, { from, to }: Commits): Promise<Signed[]> {
  if (!to || from === to) return [];
  const options = "-z --no-merges --no-renames --no-show-signature --no-notes --root --name-only".split(" ");
  const format = "--format=%x00%x00Co-authored-by: %an <%ae>%n%B";
  const log = await git(repo, ["log", ...options, format, from ? `${from}..${to}` : to, "--"]);
  return log.split(/\0\0+/).map((commit) => {
    const [message = "", ...paths] = commit.replace("\0\n", "\0").split("\0");
    return { vendors: vendorsIn(message), paths: paths.filter(Boolean) };
  });
}

/** After `git merge --squash` or `cherry-pick -n`, the message waits in a file and the change in the index. */
async function halfMade(repo: Repo): Promise<Signed[]> {
  const messages = ["SQUASH_MSG", "MERGE_MSG"].map((name) => readIfPresent(join(repo.ownDir, name)));
  const vendors = vendorsIn(messages.join("\n"));
  if (!vendors.some(Boolean)) return [];
  const staged = await git(repo, ["diff-index", "--cached", "--name-only", "-z", "HEAD", "--"], {
    accept: [128],
  });
  return [{ vendors, paths: splitNul(staged) }];
}

function vendorsIn(message: string): Authors {
  const vendors = [...message.matchAll(TRAILER)].flatMap(([, key = "", value = ""]): Authors => {
    if (/vendor/i.test(key)) return [Vendor.values.find((vendor) => vendor === value.trim()) ?? null];
    const usual = SIGNATURES.find(([address]) => address.test(value))?.[1];
    // An agent can run another vendor's model, and then signs with that name.
    const named = usual && vendorOfModel(value.replace(/<.*/, ""));
    return named ? [named] : (usual ?? []);
  });
  return vendors.length > 0 ? vendors : [null];
}
