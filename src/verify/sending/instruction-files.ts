// The files that tell an agent what to do or what not to read. A reviewer gets those of the change's base.
import { posix } from "node:path";
import { decode, encode } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import { listTree, readBlobs, type TreeEntry } from "../../workspace/edit-tree.ts";
import { within } from "../../workspace/paths.ts";
import { LINK_MODE } from "./links.ts";

const INSTRUCTION_FILE = new RegExp(
  `(^|/)(${[
    String.raw`(AGENTS?|CLAUDE|GEMINI|GROK)(\.(local|override))?\.md|\.cursorrules|\.mcp\.json`,
    String.raw`\.(cursor|claude|codex|grok|agents)(/.*)?|\.claudor/review\.md|\.github/copilot-instructions\.md`,
    String.raw`\.(cursor|cursorindexing|claude|codex|grok|git|rg|fd)?ignore`,
  ].join("|")})$`,
  "is",
);

export function isInstructionFile(path: string): boolean {
  return INSTRUCTION_FILE.test(path);
}

export interface Instructions {
  /** The base's own, with the files that they link to. */
  entries: TreeEntry[];
  covers(path: string): boolean;
  /** Where each link among them leads. */
  links: Map<string, string>;
}

export async function instructionsOf(repo: Repo, base: string): Promise<Instructions> {
  const all = await listTree(repo, base);
  const links = new Map<string, string>();
  for (;;) {
    const isLinkedTo = within([...links.values()]);
    const covers = (path: string): boolean => isInstructionFile(path) || isLinkedTo(path);
    const entries = all.filter(({ path }) => covers(decode(path)));
    const unfollowed = entries.filter(({ mode, path }) => mode === LINK_MODE && !links.has(decode(path)));
    if (unfollowed.length === 0) return { entries, covers, links };
    const targets = await readBlobs(
      repo,
      unfollowed.map(({ object }) => encode(object)),
    );
    for (const [at, { path }] of unfollowed.entries()) {
      const link = decode(path);
      links.set(link, posix.join(posix.dirname(link), targets[at] ?? "").replace(/\/$/, ""));
    }
  }
}
