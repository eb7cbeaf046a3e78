import { latin1 } from "../git/bytes.ts";
import { gitBytes } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";

/**
 * For each change of a text file, under `<old object>..<new object>`, the lines that it adds and removes, each as its
 * sign and a short hash. Spacing and quotes do not count, since formatters change them, nor do lines without a word.
 */
export async function changedLines(repo: Repo, from: string, to: string): Promise<Map<string, string[]>> {
  const args = [
    "diff-tree",
    "-r",
    "-p",
    "-U0",
    "--full-index",
    "--no-renames",
    "--no-ext-diff",
    "--no-textconv",
  ];
  const files = latin1(await gitBytes(repo, [...args, from, to])).split(/^diff --git /m);
  return new Map(
    files.map((patch) => {
      const lines = patch.slice(patch.indexOf("\n@@")).match(/^[+-].*[\w\x80-\xff].*/gm) ?? [];
      const marks = lines.map(
        (line) => line[0] + Bun.hash.crc32(line.slice(1).replace(/[\s"';]/g, "")).toString(36),
      );
      return [patch.match(/^index (\w+\.\.\w+)/m)?.[1] ?? "", [...new Set(marks)]];
    }),
  );
}
