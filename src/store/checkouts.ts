// Which checkouts hold the same project: a repository's worktrees, and its clones. None of this starts a process.
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import * as s from "../schema.ts";
import { documents } from "./documents.ts";
import { fileIdentity, readIfPresent } from "./files.ts";

/** It is kept after the checkout is removed, since the work that was done there lives on. */
const Checkout = s.object({
  project: s.number,
  commonDir: s.string,
  /** Tells the repository from another at its path, and follows a move. */
  repository: s.nullable(s.string),
  /** Its own path and its remotes'. Clones have one in common. */
  addresses: s.strings,
});
export type Checkout = s.Infer<typeof Checkout>;

export const checkouts = documents("checkout", Checkout, "The next job there writes it again.");

export function noteCheckout(project: number, root: string): void {
  const commonDir = commonDirOf(root);
  if (!commonDir) return;
  const now = { project, commonDir, repository: fileIdentity(commonDir), addresses: addressesOf(commonDir) };
  if (!Bun.deepEquals(checkouts.get(String(project)), now)) checkouts.set(String(project), now);
}

/** Every checkout of this repository or of a clone that claudor has worked in. */
export function relatedCheckouts(commonDir: string): (Checkout & { isClone: boolean })[] {
  const [repository, addresses] = [fileIdentity(commonDir), addressesOf(commonDir)];
  return checkouts
    .all()
    .map((each) => ({ ...each, isClone: each.repository !== repository }))
    .filter((each) => !each.isClone || each.addresses.some((address) => addresses.includes(address)));
}

/** The tops of a repository's present checkouts. One that is bare, or a submodule, names no main one. */
export function worktreesOf(commonDir: string): { main: string[]; linked: string[] } {
  const folder = join(commonDir, "worktrees");
  const linked = (existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []).flatMap((entry) => {
    const link = entry.isDirectory() && readIfPresent(join(folder, entry.name, "gitdir"))?.trimEnd();
    return link ? resolve(folder, entry.name, link) : [];
  });
  const isBare = /^\s*bare\s*=\s*true/m.test(readIfPresent(join(commonDir, "config")) ?? "");
  const main = basename(commonDir) === ".git" && !isBare ? [commonDir] : [];
  const tops = (entries: string[]): string[] => entries.filter((each) => existsSync(each)).map(dirname);
  return { main: tops(main), linked: tops(linked) };
}

export function anyWorktreeOf(commonDir: string): string | undefined {
  return Object.values(worktreesOf(commonDir)).flat()[0];
}

export function commonDirOf(root: string): string | null {
  const entry = join(root, ".git");
  const isLink = statSync(entry, { throwIfNoEntry: false })?.isFile();
  const own = isLink ? resolve(root, readIfPresent(entry)?.match(/^gitdir: (.*)/)?.[1] ?? ".git") : entry;
  if (!statSync(own, { throwIfNoEntry: false })?.isDirectory()) return null;
  const common = resolve(own, readIfPresent(join(own, "commondir"))?.trimEnd() ?? ".");
  return existsSync(common) ? realpathSync.native(common) : null;
}

/** Without scheme, user or `.git`, so that SSH and HTTPS agree and no password is kept. */
function addressesOf(commonDir: string): string[] {
  const sections = (readIfPresent(join(commonDir, "config")) ?? "").split(/^\s*\[/m);
  const remotes = sections.flatMap(
    (text) => text.match(/^remote .*?^\s*url\s*=\s*"?([^"\r\n]+)/ms)?.[1] ?? [],
  );
  return [commonDir, ...remotes].map((url) => {
    const place = /^[^/]+:/.test(url)
      ? url.replace(/^\w+:\/\/([^/]*@)?|^[^/]*@/, "").replace(/:(\d+\/)?/, "/")
      : resolve(dirname(commonDir), url);
    return place.replace(/(\/\.)?\/?(\.git)?\/?$/, "");
  });
}
