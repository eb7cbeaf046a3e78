// The files that declare dependencies, and the part of each that does.
import { at, parsed } from "./project-files.ts";

export type Ecosystem = "node" | "python" | "ruby" | "php" | "cargo" | "go" | "jvm" | "other";

export interface Manifest {
  ecosystem: Ecosystem;
  /** What the text declares, in a form that is equal whenever the dependencies are. */
  declared(text: string): unknown;
}

/** A file whose declared dependencies changed. */
export interface ChangedManifest {
  path: string;
  /** The folder of the project that it belongs to. */
  folder: string;
  ecosystem: Ecosystem;
  before: unknown;
  after: unknown;
}

type Reader = Manifest["declared"];

/** Reads the values at these dotted paths. A file that does not parse counts whole. */
function fields(format: { parse(text: string): unknown }, paths: string): Reader {
  return (text) => {
    const data = text.trim() ? parsed(format, text) : {};
    if (data === undefined) return text;
    return Object.fromEntries(paths.split(/\s+/).map((path) => [path, at(data, ...path.split("."))]));
  };
}

export function linesWithoutComments(text: string, comment = /(^|\s)#.*/): string[] {
  return text
    .split("\n")
    .map((line) => line.replace(comment, "").trim())
    .filter(Boolean);
}

const sortedLines: Reader = (text) => linesWithoutComments(text).sort();
const whole: Reader = (text) => text;

function linesMatching(pattern: RegExp, comment?: RegExp): Reader {
  return (text) => linesWithoutComments(text, comment).filter((line) => pattern.test(line));
}

// Lock files repeat the project's own version, which is no dependency.
const npmLock: Reader = (text) => {
  const packages = at(parsed(JSON, text), "packages");
  if (!packages) return text;
  return Object.entries(packages).filter(([path]) => path.includes("node_modules/"));
};

const tomlLock: Reader = (text) => {
  const packages = at(parsed(Bun.TOML, text), "package");
  if (!Array.isArray(packages)) return text;
  return packages.filter(({ source }) => source && !source.editable && !source.virtual);
};

const setupScript: Reader = (text) => {
  const code = linesWithoutComments(text).join("");
  const lists =
    /(?<!python_)(?:requires?|requirements|deps)\w*\s*=\s*(?:\[(?:[^[\]]|\[[^\]]*\])*\]|\{[^}]*\})/gi;
  const pins = /["'][A-Za-z][\w.[\],-]*\s*[<>=!~]=?\s*\d[^"']*["']/g;
  return [...(code.match(lists) ?? []), ...(code.match(pins) ?? [])];
};

const setupConfig: Reader = (text) =>
  (
    text.match(
      /^(?:(?:install|setup)_requires|tests_require).*(?:\n[ \t#].*)*|^\[options\.extras_require\](?:\n(?!\[).*)*/gm,
    ) ?? []
  ).flatMap((part) => linesWithoutComments(part));

const pom: Reader = (text) =>
  text
    .replace(/<!--.*?-->|\s+/gs, "")
    .match(/<(dependencies|parent)>.*?<\/\1>|<([\w.-]+[.-]version)>.*?<\/\2>/g);

const PACKAGE_FIELDS = `dependencies devDependencies optionalDependencies peerDependencies dependenciesMeta overrides
  resolutions workspaces catalog catalogs patchedDependencies pnpm.overrides pnpm.patchedDependencies
  pnpm.packageExtensions`;
const PNPM_FIELDS = "packages catalog catalogs overrides patchedDependencies packageExtensions";
const PYPROJECT_FIELDS = `project.dependencies project.optional-dependencies dependency-groups tool.uv.sources
  tool.uv.dev-dependencies tool.uv.override-dependencies tool.uv.constraint-dependencies tool.uv.workspace
  tool.poetry.dependencies tool.poetry.dev-dependencies tool.poetry.group tool.pdm.dev-dependencies`;
const CARGO_FIELDS =
  "dependencies dev-dependencies build-dependencies target workspace.dependencies patch replace";

export const REQUIREMENTS = /(^|\/)([^/]*(requirements|constraints)[^/]*|requirements\/[^/]+)\.txt$/;
/** Patches to packages, as patch-package, pnpm, Bun and Yarn name them. */
export const PACKAGE_PATCH = /(^|\/)(\.yarn\/patches\/[^/]+|patches\/[^/]+)\.patch$/;

const named = (names: string) => new RegExp(`(^|/)(${names.replaceAll(".", "\\.")})$`);

const MANIFESTS: [RegExp, Ecosystem, Reader][] = [
  [named("package.json"), "node", fields(JSON, PACKAGE_FIELDS)],
  [named("pnpm-workspace.yaml"), "node", fields(Bun.YAML, PNPM_FIELDS)],
  [named("package-lock.json|npm-shrinkwrap.json"), "node", npmLock],
  [named("pnpm-lock.yaml|yarn.lock|bun.lock|bun.lockb"), "node", whole],
  [PACKAGE_PATCH, "node", whole],
  [named("pyproject.toml"), "python", fields(Bun.TOML, PYPROJECT_FIELDS)],
  [named("uv.lock"), "python", tomlLock],
  [named("poetry.lock"), "python", (text) => linesWithoutComments(text)],
  [named("setup.py"), "python", setupScript],
  [named("setup.cfg"), "python", setupConfig],
  [REQUIREMENTS, "python", sortedLines],
  [named("Gemfile|gems.rb"), "ruby", sortedLines],
  [named("Gemfile.lock|gems.locked"), "ruby", (text) => text.replace(/^PATH\n( .*\n)*/gm, "")],
  [/\.gemspec$/, "ruby", linesMatching(/add_\w*dependency/)],
  [named("composer.json"), "php", fields(JSON, "require require-dev replace repositories extra.patches")],
  [named("composer.lock"), "php", fields(JSON, "packages packages-dev")],
  [named("Cargo.toml"), "cargo", fields(Bun.TOML, CARGO_FIELDS)],
  [named("Cargo.lock"), "cargo", tomlLock],
  [named("go.mod|go.sum|go.work"), "go", linesMatching(/ v\d|=>/, /\/\/.*/)],
  [named("pom.xml"), "jvm", pom],
  [/\.gradle(\.kts)?$/, "jvm", linesMatching(/["'][\w.-]+:[\w.-]+|\blibs\./, /(^|\s)\/\/.*/)],
  [/\.versions\.toml$|gradle\.lockfile$/, "jvm", sortedLines],
  [named("Pipfile"), "other", fields(Bun.TOML, "packages dev-packages")],
  [named("environment.ya?ml"), "other", fields(Bun.YAML, "dependencies")],
  [named("Pipfile.lock|pdm.lock|conda-lock.yml|conanfile.txt|Podfile.lock"), "other", sortedLines],
];

export function manifestAt(path: string): Manifest | undefined {
  const [, ecosystem, read] = MANIFESTS.find(([pattern]) => pattern.test(path)) ?? [];
  return ecosystem && read && { ecosystem, declared: (text) => withoutEmpty(read(text)) };
}

/** So that an empty list, a missing one and a missing file all declare the same: undefined. */
function withoutEmpty(value: unknown): unknown {
  if (value === null || value === "") return undefined;
  if (typeof value !== "object") return value;
  if (Array.isArray(value)) return value.length > 0 ? value : undefined;
  const entries = Object.entries(value).filter(
    ([, inner]) => withoutEmpty(inner) !== undefined || inner === "",
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
