// The part of the user's git config that a copy gets. It is read and written as Latin-1, so that any value survives.

import { bytePath, encode, fromLatin1, latin1 } from "../../git/bytes.ts";
import { readSettings } from "../../git/git.ts";
import type { Setting } from "../../git/overrides.ts";
import type { Repo } from "../../git/repo.ts";
import { shellQuote } from "../../text/shell-quote.ts";

// What makes git read files and name refs as the checkout does. Hooks, helpers and headers stay behind.
const SHARED = [
  "user\\.(name|email)",
  "core\\.(autocrlf|eol|excludesfile|attributesfile|symlinks|filemode|ignorecase|precomposeunicode|abbrev)",
  "filter\\..*",
  "diff\\..*\\.(textconv|binary|xfuncname)",
  "branch\\..*\\.(remote|merge)",
  "remote\\..*\\.(url|fetch|promisor|partialclonefilter)",
  "submodule\\..*\\.(url|active)",
  "extensions\\.partialclone",
];

/** No repository can be there, and git's complaint quotes it. */
const NOWHERE = "/dev/null/a copy made by claudor does not push";

/** The copy can fetch from the user's remotes but not push, and their URLs hold no credentials. */
export async function sharedSettings(repo: Repo): Promise<Setting[]> {
  const settings = await readSettings(repo, ["--local"], `^(${SHARED.join("|")})$`);
  const has = (key: string): boolean => settings.some(([name]) => name === key);
  const partialFrom = settings.find(([key]) => key === "extensions.partialclone")?.[1];
  return settings.flatMap(([key, value]): Setting[] => {
    if (key === "extensions.partialclone") return [[`remote.${value}.promisor`, "true"]];
    // A branch may name a URL in place of a remote.
    if (/^branch\..*\.remote$/.test(key) && value !== "." && !has(`remote.${value}.url`)) return [];
    if (/^submodule\..*\.url$/.test(key)) return [[key, withoutCredentials(value)]];
    const remote = key.match(/^remote\.(.*)\.url$/)?.[1];
    if (remote === undefined) return [[key, value]];

    const isPath = !/^[^/]*:/.test(value);
    const url = isPath
      ? latin1(bytePath.resolve(encode(repo.cwd), fromLatin1(value)))
      : withoutCredentials(value);
    const fetchesLazily = remote === partialFrom || has(`remote.${remote}.promisor`);
    return [
      [key, url],
      [`remote.${remote}.pushurl`, NOWHERE],
      [`url.${NOWHERE}.pushinsteadof`, url],
      ...(fetchesLazily && /^https?:\/\/[^/]*@/.test(value) ? [lendLogin(repo, key, value)] : []),
    ];
  });
}

/** An SSH user name is no secret, but over HTTP a token often stands in its place, or in the query. */
function withoutCredentials(url: string): string {
  return /https?:\/\//i.test(url)
    ? url.replace(/:\/\/[^/]*@/, "://").replace(/\?.*/, "")
    : url.replace(/(:\/\/[^/:@]*):[^/]*@/, "$1@");
}

/** A partial clone must sign in to read its own history. Git then asks the user's config, and shows nothing. */
function lendLogin(repo: Repo, key: string, url: string): Setting {
  const read = `git --git-dir=${shellQuote(latin1(encode(repo.ownDir)))} config ${shellQuote(key)}`;
  const password = /:\/\/[^/]*:[^/]*@/.test(url) ? "" : " && echo password=";
  return [
    `credential.${withoutCredentials(url)}.helper`,
    `!f() { test "$1" = get && echo "url=$(${read})"${password}; }; f`,
  ];
}

export function formatSettings(settings: Setting[]): string {
  return settings
    .map(([key, value]) => {
      const [, section, subsection, name] = key.match(/^([^.]+)\.(?:(.*)\.)?([^.]+)$/s) ?? [];
      return `[${section}${subsection ? ` ${quote(subsection)}` : ""}]\n\t${name} = ${quote(value)}\n`;
    })
    .join("");
}

export function quote(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
