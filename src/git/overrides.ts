// The user's git settings and variables that would change what claudor's plumbing means.
import { existsSync } from "node:fs";
import { join } from "node:path";

export type Setting = [key: string, value: string];

const ALWAYS = Object.entries({
  // None of the user's programs runs, but for filters.
  "core.hooksPath": "/dev/null",
  // A partial clone's fetch would start these, and they would take the store for the user's objects.
  "maintenance.auto": "false",
  "gc.auto": "0",
  "fetch.writeCommitGraph": "false",
  // Our indexes stand alone.
  "core.splitIndex": "false",
  "index.sparse": "false",
  // Each of these lets git overlook an edit.
  "core.ignoreStat": "false",
  "core.trustctime": "true",
  "core.checkStat": "default",
  "core.fsmonitor": "false",
  "core.untrackedCache": "false",
  // An id names the same content in the checkout, in a copy and in the store.
  "core.useReplaceRefs": "false",
  "core.safecrlf": "false",
  // Above this, text counts as binary.
  "core.bigFileThreshold": "512m",
  "diff.renameLimit": "1000",
  "diff.suppressBlankEmpty": "false",
  "i18n.commitEncoding": "UTF-8",
  "i18n.logOutputEncoding": "UTF-8",
  // Attributes come from the files that they are about.
  "attr.tree": "",
});

export const MISLEADING_VARIABLE = /^GIT_(DIFF_OPTS|ATTR_SOURCE|(LITERAL|GLOB|NOGLOB|ICASE)_PATHSPECS)$/;

/** The settings that can be overridden only once their names are known. */
export const NAMED_BY_USER =
  "^(hook\\..*\\.event|filter\\..*\\.(clean|smudge|process)|merge\\..*\\.driver|lfs\\.storage)$";

const MERGE = Object.entries({
  "merge.default": "text",
  "merge.renames": "true",
  "merge.renameLimit": "7000",
  "merge.directoryRenames": "false",
  "merge.renormalize": "false",
  "merge.conflictStyle": "merge",
  "diff.algorithm": "histogram",
});

export function overrides(cwd: string, named: Setting[]): Setting[] {
  // A repository may come from a disk that ignores case, and its copy may be on another than the checkout.
  const heedsCase = existsSync(join(cwd, ".git")) && !existsSync(join(cwd, ".GIT"));
  return [
    ...ALWAYS,
    ...(heedsCase ? [["core.ignoreCase", "false"] satisfies Setting] : []),
    ...named.flatMap(([key, value]): Setting[] => {
      if (key.startsWith("hook.")) return [[key.replace(/event$/, "enabled"), "false"]];
      // A filter such as git-annex commits, and the user's refs must never lead into our store.
      return /^filter\.(?!lfs\.)/.test(key) && value
        ? [[key, `unset GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES; ${value}`]]
        : [];
    }),
  ];
}

/** A driver can drop one side and report success, so each merges lines as git does. `-merge` still conflicts. */
export function mergeOverrides(named: Setting[], [ours, theirs]: string[]): Setting[] {
  const drivers = [
    "merge.union.driver",
    ...named.map(([key]) => key).filter((key) => key.startsWith("merge.")),
  ];
  const plain = `git merge-file --marker-size=%L -L ${ours} -L base -L ${theirs} %A %O %B || exit 1`;
  return [...MERGE, ...drivers.map((key): Setting => [key, plain])];
}

/** As `git -c` hands them to its children. Unlike `-c`, this allows `=` in a key. */
export function asParameters(settings: Setting[]): string {
  const quote = (text: string): string => `'${text.replace(/['!]/g, "'\\$&'")}'`;
  return settings.map(([key, value]) => `${quote(key)}=${quote(value)}`).join(" ");
}
