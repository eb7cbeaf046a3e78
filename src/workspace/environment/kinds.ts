// What an ignored path is, told from its name and from the files that tools leave in their own folders.
import type { Stats } from "node:fs";
import { basename } from "node:path";
import type { Bytes } from "../../git/bytes.ts";
import { latin1 } from "../../git/bytes.ts";
import * as s from "../../schema.ts";
import { isSecretName } from "../../text/secrets.ts";

/** Agents get all but `data` and `log`. What is not recognised is data. */
export const Kind = s.oneOf("dependencies", "build", "cache", "source", "data", "log");
export type Kind = s.Infer<typeof Kind>;

/** What a folder holds. Only a tool writes in a `toolBuild`; a person might put a file in a `build`. */
export const ZONES = ["dependencies", "toolBuild", "build", "cache", "data", "unknown"] as const;
export type Zone = (typeof ZONES)[number];

const words = (list: string): string => list.trim().split(/\s+/).join("|");
const named = (list: string): RegExp =>
  new RegExp(`^(${words(list.replaceAll(".", "\\.").replaceAll("*", ".*"))})$`);
const ending = (list: string): RegExp => new RegExp(`\\.(${words(list)})$`);

const DEPENDENCY_FOLDER = named(`node_modules bower_components jspm_packages .yarn .pnpm-store site-packages
  __pypackages__ .eggs .tox .nox .pixi Pods Carthage vcpkg_installed lua_modules _opam`);
/** Dependencies that a person may also put there by hand. */
const VENDOR_FOLDER = named("vendor deps third_party");
const DEPENDENCY_MARKS = ["pyvenv.cfg", "conda-meta"];
const TOOL_BUILD_FOLDER =
  named(`CMakeFiles *.egg-info *.dist-info .next .nuxt .svelte-kit .astro .angular .output
  .docusaurus .dart_tool .build _build dist-newstyle .stack-work elm-stuff zig-out DerivedData .deps .libs`);
const TOOL_BUILD_MARK = named("CMakeCache.txt build.ninja meson-info .rustc_info.json");
const TOOLS_OWN =
  /\/(\.[^/]+|CMake\w+\.\w+|CACHEDIR\.TAG|install_manifest\w*\.txt)$|\.(cmake|ninja|tcl)$|\/(Testing|_deps|\.cmake|meson-\w+|debug|release|doc|classes|intermediates|test-results|reports|maven-status|surefire-reports|tmp)\//;
/** These tell only in a folder that is named like build output. */
const WEAK_BUILD_MARK = named("CACHEDIR.TAG maven-status project.assets.json intermediates test-results");
const BUILD_FOLDER =
  named(`build build-* build_* builddir cmake-build-* dist dist-* out target bin obj lib libs es esm
  cjs umd types typings pkg gen generated __generated__ *-generated *_generated .generated codegen Debug Release`);
const CACHE_FOLDER =
  named(`__pycache__ .cache .*_cache .*-cache *.cache .turbo .nx .vite .vite-temp .vitest .gradle
  .kotlin .hypothesis .nyc_output htmlcov zig-cache .ccache`);
const DATA_FOLDER =
  named(`data datasets db uploads storage backup backups dumps log logs tmp temp private certs keys
  .idea .vscode`);
/** Beside instructions, these hold permissions, hooks and servers. */
export const AGENT_FOLDER = /(^|\/)\.(claude|cursor|codex|grok|gemini|agents)(\/|$)/;

/** What package managers write last. */
export const INSTALL_RECORD =
  /\/(\.package-lock\.json|\.modules\.yaml|\.pnpm-workspace-state[^/]*|\.yarn-(integrity|state\.yml)|[^/]+\.dist-info\/RECORD)$/;

const INSTRUCTIONS =
  /(^|\/)((AGENTS?|CLAUDE|GEMINI|GROK)(\.\w+)?\.md|\.cursorrules|copilot-instructions\.md|\.(claude|cursor|grok)\/rules\/.*\.mdc?)$/;
const LOG_FILE = /\.log(\.\d+)?(\.gz)?$|\.(pid|swp)$|^(\.DS_Store|nohup\.out)$/;
const DATABASE_FILE = /\.(db|sqlite3?|duckdb|rdb|dump)(-wal|-shm|-journal)?$/;
const CACHE_FILE = /^\.(eslintcache|stylelintcache|coverage(\..*)?|phpunit\.result\.cache)$|\.(py[co]|gcda)$/;
const COMPILED_FILE =
  ending(String.raw`o a lo la so(\.\d+)* dylib dll pyd node wasm class jar beam rlib rmeta d
  gch pch gcno mo elc hi tsbuildinfo map`);
const SOURCE_FILE =
  ending(`[cm]?[jt]sx? vue svelte css scss py pyi pyx pxd c cc cpp cxx h hh hpp inc s S m mm rs go
  java kt scala swift cs fs rb php ex exs erl hs ml mli lua dart zig proto graphql cmake mk m4 pc in ninja`);
const DOCUMENT = ending("md rst org txt csv tsv sql ipynb patch diff");
const PROJECT_FILE =
  named(`Makefile GNUmakefile CMakeCache.txt compile_commands.json CMakeUserPresets.json stamp-h*
  .ninja_log .ninja_deps *.lock *.lockb package-lock.json pnpm-lock.yaml go.sum go.work go.work.sum .pnp.*
  .python-version .node-version .nvmrc .ruby-version .tool-versions py.typed VERSION`);
/** Settings written as code, which people ignore because of the passwords in them. */
const LOCAL_SETTINGS =
  /secret|credential|passw|(^|[._-])(local|private|env|keys?|tokens?)[._-](?!d\.ts$)|^(wp-)?(config|settings)\.(py|php|rb|[cm]?[jt]s)$/i;

/** The zone of `folder`, which holds `content` and lies in `outer`. */
export function zoneOf(folder: Bytes, content: Bytes[], outer: Zone): Zone {
  const [path, names] = [latin1(folder), content.map(latin1)];
  const name = basename(path);
  if (outer === "dependencies")
    return /^(__pycache__|\.cache|\.vite(-temp|st)?|\.tmp)$/.test(name) ? "cache" : outer;
  if (name === "node_modules" || DEPENDENCY_MARKS.some((mark) => names.includes(mark))) return "dependencies";
  if (outer === "toolBuild" || outer === "cache") return outer;
  if (CACHE_FOLDER.test(name)) return "cache";
  const mayBeBuild = outer === "unknown" && BUILD_FOLDER.test(name);
  const isMark = (name: string): boolean =>
    TOOL_BUILD_MARK.test(name) || (mayBeBuild && WEAK_BUILD_MARK.test(name));
  const isGradles = mayBeBuild && names.includes("classes") && names.includes("tmp");
  if (TOOL_BUILD_FOLDER.test(name) || isGradles || names.some(isMark)) return "toolBuild";
  if (outer !== "unknown") return outer;
  if (DEPENDENCY_FOLDER.test(name) || isVendorFolder(folder)) return "dependencies";
  if (DATA_FOLDER.test(name) || isSecretName(path)) return "data";
  return mayBeBuild ? "build" : "unknown";
}

export function kindOf(file: Bytes, zone: Zone, stats: Stats): Kind {
  if (zone === "dependencies") return zone;
  const path = latin1(file);
  const name = basename(path);
  if (isSecretName(path) || name === ".mcp.json") return "data";
  if (INSTRUCTIONS.test(path)) return "source";
  if (LOG_FILE.test(name)) return "log";
  if (AGENT_FOLDER.test(path) || zone === "data") return "data";
  if (zone === "cache" || CACHE_FILE.test(name)) return "cache";
  if (DATABASE_FILE.test(name)) return "data";
  if (zone !== "unknown" || COMPILED_FILE.test(name)) return "build";
  // A link holds nothing itself, and what it leads to is judged on its own.
  if (PROJECT_FILE.test(name) || stats.isSymbolicLink()) return "source";
  if (LOCAL_SETTINGS.test(name)) return "data";
  if (SOURCE_FILE.test(name)) return "source";
  return stats.mode & 0o100 && /^[^.]+(\.(out|exe|test|status))?$/.test(name) ? "build" : "data";
}

/** A name that tells git, or `zoneOf`, what its folder is. */
export function isZoneMark(name: Bytes): boolean {
  const text = latin1(name);
  return (
    [".gitignore", ...DEPENDENCY_MARKS].includes(text) ||
    TOOL_BUILD_MARK.test(text) ||
    WEAK_BUILD_MARK.test(text)
  );
}

export function isVendorFolder(path: Bytes): boolean {
  return VENDOR_FOLDER.test(basename(latin1(path)));
}

export function isBuildFolder(name: string): boolean {
  return BUILD_FOLDER.test(name);
}

/** Of the files in a `toolBuild`, those that are surely the tool's. */
export function isToolsOwn(file: Bytes): boolean {
  const names = latin1(file).split("/");
  return (
    names.some((name) => TOOL_BUILD_FOLDER.test(name)) ||
    TOOLS_OWN.test(latin1(file)) ||
    PROJECT_FILE.test(names.at(-1) ?? "")
  );
}

/** What people write, and build tools do not. */
export function isDocument(path: Bytes): boolean {
  return (
    DOCUMENT.test(latin1(path)) && !/(^|\/)(CMake\w*|install_manifest\w*|conan\w*)\.\w+$/.test(latin1(path))
  );
}

export function isCompiled(path: Bytes): boolean {
  return COMPILED_FILE.test(latin1(path));
}

export function isForProofOnly(kind: Kind): boolean {
  return kind === "data" || kind === "log";
}
