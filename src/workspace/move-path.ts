// Rewrites the checkout's path as a copy's, in a file's text or a variable's value.
import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** Ways in which a tool writes a path: as it is, in a URL, in JSON, and in a makefile or a script. */
const NOTATIONS: ((path: string) => string)[] = [
  (path) => path,
  encodeURI,
  (path) => path.replaceAll("/", "\\/"),
  (path) => path.replaceAll(" ", "\\ "),
];

/** The folder's real path, and those by which the user's shell, variables or system reach it through links. */
export function spellingsOf(folder: string): string[] {
  const real = realPath(folder);
  const { CLAUDOR_PWD, PWD, HOME, VIRTUAL_ENV, PATH = "", PYTHONPATH = "" } = process.env;
  const known = [CLAUDOR_PWD, PWD, HOME, VIRTUAL_ENV, ...`${PATH}:${PYTHONPATH}`.split(":"), "/tmp", "/var"];
  const links = known.flatMap((path) => {
    const above = [];
    for (let at = path; at?.startsWith("/") && at !== "/"; at = dirname(at)) above.push(at);
    return above;
  });
  const throughLinks = [...new Set(links)].flatMap((link) => {
    const target = realPath(link);
    return `${real}/`.startsWith(`${target}/`) ? link + real.slice(target.length) : [];
  });
  return [...new Set([real, folder, ...throughLinks])];
}

/** The path without links, also when its end does not exist. */
export function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

/**
 * A function that replaces each of the `from` paths with `to`, by whole components: `/a/app` is not in
 * `/a/app2` or `/b/a/app`, but it is in `-I/a/app/src`. A path that is already in `to` stays.
 */
export function pathMover(from: string[], to: string): (text: string) => string {
  const moved = new Map<string, string>();
  for (const write of NOTATIONS.toReversed()) {
    for (const path of [...from, to]) moved.set(write(path), write(to));
  }
  const paths = [...moved.keys()].sort((a, b) => b.length - a.length).map(RegExp.escape);
  const name = String.raw`\w.~@+\u0080-\uffff-`;
  const start = String.raw`(?<=^|[^${name}]|(?:^|[^/${name}])(?:-[A-Za-z]+|[@-])|\\[nt0])`;
  const pattern = new RegExp(`(?=[/\\\\])${start}(?:${paths.join("|")})(?![${name}])`, "g");
  return (text) => text.replace(pattern, (path) => moved.get(path) as string);
}
