import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bytes, encode, fromLatin1, latin1 } from "../../git/bytes.ts";
import { git, gitBytes } from "../../git/git.ts";
import { privateIndex } from "../private-index.ts";
import { quote } from "./config.ts";
import { readRefs } from "./refs.ts";

/**
 * Writes the branches and stash entries that were set aside in the copy at `path` to `file`, all as branches.
 * False if they hold no commit of their own. An empty repository does the work, so the agent's config is not read.
 */
export async function bundleRefs(path: string, start: string | null, file: string): Promise<boolean> {
  const { setAside, stashes, inherited } = readRefs(path, start);
  const branches = [
    ...[...setAside].filter(([name]) => name.startsWith("refs/heads/")),
    ...stashes.map((object, at) => [encode(`refs/heads/stash@${at}`), object] as const),
  ];
  if (branches.length === 0) return false;
  using scratch = privateIndex();
  const place = { cwd: dirname(scratch.path), gitDir: join(dirname(scratch.path), ".git") };
  const format = `--object-format=${branches[0]?.[1].length === 64 ? "sha256" : "sha1"}`;
  await git({ cwd: place.cwd }, ["init", "-q", "--template=", format]);
  mkdirSync(join(place.gitDir, "objects/info"), { recursive: true });
  writeFileSync(join(place.gitDir, "objects/info/alternates"), `${quote(join(path, ".git/objects"))}\n`);
  const creations = branches.map(([name, object]) => latin1(bytes`create ${name} ${encode(object)}\n`));
  await gitBytes(place, ["update-ref", "--stdin"], { input: fromLatin1(creations.join("")) });

  const range = ["--ignore-missing", "--branches", "--stdin"];
  const input = inherited.map((object) => `^${object}\n`).join("");
  if ((await git(place, ["rev-list", "--max-count=1", ...range], { input })) === "") return false;
  await git(place, ["bundle", "create", "-q", file, ...range], { input });
  return true;
}
