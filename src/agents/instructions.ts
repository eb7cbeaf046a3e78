import { existsSync, globSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Turn } from "./types.ts";

/** Grok takes the text as one argument, which cannot pass 128 KB. Files past this are named, not quoted. */
const QUOTED_BYTES = 100_000;
const PATTERNS = [
  "CLAUDE.md",
  ".claude/CLAUDE.md",
  "CLAUDE.local.md",
  "AGENTS.md",
  ".{claude,grok}/rules/**/*.md",
];
const PREFACE =
  "Follow this repository's instructions, below. A subfolder may have its own CLAUDE.md or AGENTS.md: read it before you work there.";

/**
 * The repository's instructions for a writing agent below --allow-all, or null if there are none. Claude Code
 * and Grok load these only together with the repository's hooks and permissions, so claudor passes them on.
 */
export function repositoryInstructions(
  { root, cwd, access }: Turn,
  isExcluded = (_path: string) => false,
): string | null {
  if (access.level !== "default") return null;
  const top = realpathSync(root);
  const files = new Set<string>();
  const add = (path: string) => {
    // A link or an import must not carry a file from outside the repository to the model.
    const real = existsSync(path) ? realpathSync(path) : "";
    if (real.startsWith(`${top}/`) && statSync(real).isFile() && ![path, real].some(isExcluded))
      files.add(real);
  };
  let folder = root;
  for (const name of ["", ...relative(root, cwd).split("/").filter(Boolean)]) {
    folder = join(folder, name);
    for (const path of PATTERNS.flatMap((pattern) => globSync(pattern, { cwd: folder }).sort())) {
      add(join(folder, path));
    }
  }

  const sections: string[] = [];
  let room = QUOTED_BYTES;
  for (const path of files) {
    const { size } = statSync(path);
    if (size > room) {
      sections.push(`## ${path}\n\nToo long to quote: read it.`);
      continue;
    }
    room -= size;
    const text = readFileSync(path, "utf8").replaceAll("\0", "");
    sections.push(`## ${path}\n\n${text}`);
    for (const [imported] of text.matchAll(/(?<=(?:^|\s)@)[\w./-]*\w/g))
      add(resolve(dirname(path), imported));
  }
  return sections.length > 0 ? [PREFACE, ...sections].join("\n\n") : null;
}
