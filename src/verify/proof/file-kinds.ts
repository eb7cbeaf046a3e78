import { isTestPath } from "../../jobs/outcome.ts";

/** A manifest lists sources or dependencies. "other" is prose, styles, pictures and data. */
export type FileKind = "source" | "test" | "test-config" | "manifest" | "other";

const named = (...patterns: string[]): RegExp => new RegExp(`(^|/)(${patterns.join("|")})$`, "i");

const MANIFEST = named(
  String.raw`package(-lock)?\.json|pnpm-(lock|workspace)\.yaml|[^/]+\.lockb?|deno\.jsonc?`,
  String.raw`pyproject\.toml|MANIFEST\.in|setup\.(cfg|py)|Pipfile|[^/]*requirements[^/]*\.(txt|in)`,
  String.raw`Cargo\.toml|go\.(mod|sum|work)|Gemfile|[^/]+\.gemspec|composer\.json|mix\.exs`,
  String.raw`CMakeLists\.txt|[^/]+\.(cmake|mk)|(GNU)?makefile(\.am)?|meson\.build|(BUILD|MODULE)\.bazel`,
  String.raw`pom\.xml|[^/]+\.gradle(\.kts)?|build\.(sbt|zig)|[^/]+\.(csproj|fsproj|sln|cabal)|Package\.swift`,
);

const TEST_CONFIG = named(
  String.raw`(jest|vitest|playwright|cypress|karma|ava|wdio)[.\w-]*\.(config|conf|setup|workspace)[.\w-]*|setupTests\.\w+`,
  String.raw`\.(mocharc|taprc|nycrc|c8rc|rspec|coveragerc)(\.\w+)?|mocha\.opts|bunfig\.toml`,
  String.raw`conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py`,
  String.raw`(phpunit|behat|codeception)(\.dist)?\.(xml|ya?ml)(\.dist)?|\.busted|dart_test\.yaml|[^/]+\.runsettings`,
  String.raw`nextest\.toml|\.cargo/config(\.toml)?|CTestCustom\.cmake(\.in)?|testng\.xml|\.mvn/maven\.config`,
  // Any line of these can say which tests run, so they are not taken apart as a makefile is.
  String.raw`Rakefile(\.rb)?|r?spec\.rake|\.simplecov|Taskfile(\.dist)?\.ya?ml`,
);

const PROSE = "md|markdown|rst|adoc|asciidoc|rdoc|pod|textile|creole|(media)?wiki|txt|text|rtf|org|tex|pdf";

// Whatever is not known to be something else is code, so that a rare language gets the same controls.
const NOT_CODE = new RegExp(
  `\\.(${[
    `${PROSE}|mdx|po|pot|man|ronn|[1-9]`,
    "css|scss|sass|less|styl|html?|svg|png|jpe?g|gif|webp|avif|ico|bmp|woff2?|[ot]tf|eot|mp[34]|wav|webm",
    "json[c5l]?|ya?ml|toml|ini|cfg|conf|properties|xml|plist|csv|tsv|env|example|sample|lock|log|map|snap",
    "zip|gz|tgz|tar|jar|bin|dat|db|sqlite3?|patch|diff|golden|out|pem|crt",
  ].join("|")})$`,
  "i",
);

export function isCode(path: string, mode = "100644"): boolean {
  if (!mode.startsWith("100")) return false;
  return /[^/]\.\w+$/.test(path) ? !NOT_CODE.test(path) : mode === "100755";
}

/** `mode` is git's, and tells a script without an extension from a licence. */
export function kindOf(path: string, mode?: string): FileKind {
  if (TEST_CONFIG.test(path)) return "test-config";
  if (MANIFEST.test(path)) return "manifest";
  if (isTestPath(path)) return "test";
  return isCode(path, mode) && !/^docs?\//.test(path) ? "source" : "other";
}

const INERT = named(
  String.raw`[^/]+\.(${PROSE}|log|png|jpe?g|gif|webp|avif|ico)`,
  "readme|notes|todo|changelog|changes|news|authors|licen[cs]e|copying|\\.DS_Store",
);

/** Plain text is as often a program's data, so it is prose only at the top or among documents. */
const MAYBE_DATA = /(^|\/)data\/|^(?!(docs?|notes)\/).*\/([^/]+\.te?xt|[^/.]+)$/i;

/** Prose, logs and pictures, which a change to other files does not break. Settings and data are not among them. */
export function isInert(path: string): boolean {
  return INERT.test(path) && !MAYBE_DATA.test(path) && kindOf(path) === "other";
}

/** Code that a tool loads to set itself up. That a proof reads it says nothing of the code beside it. */
export function isToolConfig(path: string): boolean {
  return /(^|\/)([^/]+\.config\.[cm]?[jt]s|\.[^/]+rc\.[cm]?js|build\.rs)$/.test(path);
}
