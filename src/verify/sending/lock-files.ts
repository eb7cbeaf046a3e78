// A lock file's patch is mostly checksums. Only lines that are known to be routine are dropped, so that a package's
// name, its version and any unusual source stay in sight, in every format.

const LOCK_FILE =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|packages\.lock\.json|go\.sum|Package\.resolved|\.terraform\.lock\.hcl|(yarn|bun|deno|Cargo|poetry|uv|pdm|Pipfile|Gemfile|composer|mix|pubspec|Podfile)\.lock)$/;

const CHECKSUM = /\b(sha(1|256|384|512)[-:]|h1:|zh:)[\w+/=]{20,}|\b[0-9a-f]{64,}\b/g;
const MASK = "#";

/** These hold for a line whose checksums are masked. */
const ONLY_CHECKSUM =
  /^\W*(integrity|checksum|content-hash|contentHash|sha256|resolution: \{integrity)?\W*#\W*$/;
const ROUTINE = [
  /^[\s{}[\],]*$/,
  /^\s*"?(dev|peer|optional|devOptional)"?: (true|false),?$/,
  /^\s*("?(license|description|deprecated|python-versions|languageName|linkType)"?( =|:) |engines: \{)/,
  /^\s*"?(dependencies|engines|funding|files|wheels)"?( =|:)[\s[{]*$/,
  /^\s*\[\[package\]\]$/,
  // A range that a package asks for. What it resolved to has a line of its own.
  /^\s*"?[\w@/.-]+"?( =|:)? "[\^~><][\w\s.^~<>=|*,-]*",?$/,
  /^source = ("registry\+https:\/\/github\.com\/rust-lang\/crates\.io-index"|\{ registry = "https:\/\/pypi\.org\/simple" \})$/,
  /^\s*(sdist = )?\{ ?(url = "https:\/\/files\.pythonhosted\.org\/[^"]*"|file = "[^"/]*"), hash = "#"[^{}/]*\},?$/,
];

export function isLockFile(path: string): boolean {
  return LOCK_FILE.test(path);
}

export function summariseLockPatch(patch: string): string {
  const [heading = "", ...hunks] = patch.split(/^(?=@@ )/m);
  if (hunks.length === 0) return patch;
  return `${heading}A lock file, shown without checksums and routine lines.\n${hunks.map(summariseHunk).join("")}`;
}

function summariseHunk(hunk: string): string {
  const [position = "", ...lines] = hunk.replace(CHECKSUM, MASK).trimEnd().split(/\r?\n/);
  const isTelling = (line: string): boolean =>
    ![ONLY_CHECKSUM, ...ROUTINE].some((routine) => routine.test(line.slice(1)));
  const [removed, added] = ["-", "+"].map((sign) =>
    lines
      .filter((line) => line.startsWith(sign) && isTelling(line))
      .map((line) => line.slice(1))
      .join("\n"),
  );
  // Where nothing else changes, the checksum or the routine line is the news.
  if (removed === added) return hunk;
  return `${[position, ...lines.filter(isTelling)].join("\n")}\n`;
}
