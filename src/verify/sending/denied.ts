// An agent that may not read a file must not get its text in any other way either.
import { existsSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { matchDenied } from "../../agents/restrictions/denied-reads.ts";
import { entriesOf, findMatches } from "../../agents/restrictions/find-matches.ts";
import { matchAny } from "../../agents/restrictions/path-rules.ts";
import { decode } from "../../git/bytes.ts";
import { repoOf } from "../../jobs/change/job-workspace.ts";
import { type Job, treesOf } from "../../jobs/job.ts";
import { deniedIn } from "../../jobs/run/denied-files.ts";
import { isSecretName } from "../../text/secrets.ts";
import { listTree } from "../../workspace/edit-tree.ts";
import { readSmallText, secretHider } from "../../workspace/hide-secrets.ts";
import { isInside } from "../../workspace/paths.ts";
import { eachBlob } from "./blobs.ts";
import { isRenamedDotenv } from "./dotenv.ts";
import { MAX_SCANNED_BYTES } from "./known-secrets.ts";

/** Why a path of this checkout is withheld whole: it is named like a secret, or an agent's settings deny reading it. */
export function matchBarred(root: string): (path: string) => "secret" | "denied" | null {
  const isDenied = matchDenied(root, ["Read"]);
  return (path) =>
    isSecretName(path) || isRenamedDotenv(path) ? "secret" : isDenied(path) ? "denied" : null;
}

const HIDDEN = "[denied]";
/** A shorter line, such as `}` or `true`, turns up by chance, so it is hidden only where it stands alone. */
const DISTINCTIVE = 6;
/** A long line is looked for in pieces, since output is cut. */
const PIECES = /.{1,40}(?:.{1,39}$)?/g;
const MAX_FILES = 5000;

/** What a command printed on `tree`, without the lines and the secrets of the files that are denied to agents. */
export async function hideDeniedText(job: Job, tree: string, printed: string[]): Promise<string[]> {
  const { patterns } = await deniedIn(job, tree);
  if (patterns.length === 0) return printed;
  const files = filesAt(findMatches(patterns, [job.repo]).paths);
  const whole = printed.join("\n");
  const alone = new Set(whole.split("\n").map(withoutDiffMark));
  const [pieces, shortLines] = [new Set<string>(), new Set<string>()];
  for await (const text of versionsOf(job, tree, patterns, files)) {
    for (const line of text.split("\n").map((each) => each.trim())) {
      if (!/[\p{L}\p{N}]/u.test(line)) continue;
      if (line.length >= DISTINCTIVE) {
        for (const piece of line.match(PIECES) ?? []) if (whole.includes(piece)) pieces.add(piece);
      } else if (alone.has(withoutDiffMark(line))) shortLines.add(withoutDiffMark(line));
    }
  }
  const inCheckout = files.filter((path) => isInside(job.repo, path)).map((path) => relative(job.repo, path));
  const hideValues = secretHider(job.repo, inCheckout);
  const longestFirst = [...pieces].sort((a, b) => b.length - a.length);
  return printed.map((text) =>
    hideValues(
      longestFirst
        .reduce((rest, piece) => rest.replaceAll(piece, HIDDEN), text)
        .replace(/^.+$/gm, (line) => (shortLines.has(withoutDiffMark(line)) ? HIDDEN : line)),
    ),
  );
}

const withoutDiffMark = (line: string): string => line.replace(/^[-+<>\s]+/, "").trimEnd();

/** As the disk, the tree and HEAD have them, since a diff prints both sides. */
async function* versionsOf(job: Job, tree: string, patterns: string[], files: string[]) {
  for (const path of files) yield readSmallText(path);
  const repo = await repoOf(job);
  const isDenied = matchAny(patterns);
  const { base, snapshot } = treesOf(job);
  const trees = new Set([tree, base, snapshot.head ?? base]);
  const objects = (await Promise.all([...trees].map((each) => listTree(repo, each))))
    .flat()
    .filter(({ path }) => isDenied(`${job.repo}/${decode(path)}`))
    .map(({ object }) => object);
  for await (const [, content] of eachBlob(repo, objects, (_, size) => size <= MAX_SCANNED_BYTES))
    if (!content.includes("\0")) yield decode(content);
}

/** From the top down, and only so much that a data set costs no time. */
function filesAt(tops: string[]): string[] {
  const [paths, files] = [[...tops], [] as string[]];
  let room = 4 * MAX_SCANNED_BYTES;
  for (const path of paths) {
    const stats = existsSync(path) ? statSync(path) : null;
    if (stats?.isDirectory() && paths.length < MAX_FILES)
      paths.push(
        ...entriesOf(path)
          .slice(0, MAX_FILES)
          .map(({ name }) => join(path, name)),
      );
    if (!stats?.isFile() || stats.size > Math.min(room, MAX_SCANNED_BYTES)) continue;
    room -= stats.size;
    files.push(path);
  }
  return files;
}
