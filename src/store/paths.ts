import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

export function stateHome(): string {
  const { CLAUDOR_HOME, XDG_STATE_HOME } = process.env;
  return resolve(CLAUDOR_HOME || join(XDG_STATE_HOME || join(homeFolder(), ".local/state"), "claudor"));
}

/** Loading `node:os` is a measurable part of a hook, and it too looks at HOME first. */
export function homeFolder(): string {
  return process.env.HOME || process.getBuiltinModule("node:os").homedir();
}

export function storePath(): string {
  return join(stateHome(), "claudor.db");
}

/** What is known about the installed agents. */
export function cacheFolder(): string {
  return join(stateHome(), "cache");
}

/** A job's own files: its task, log, transcript and patch. */
export function jobFile(id: string, name = ""): string {
  return join(stateHome(), "jobs", id, name);
}

export const SUPERVISOR_LOG = "supervisor.log";
export const PATCH = "change.patch";
/** What `undo` took out of a job that `apply` no longer takes. */
export const UNDONE_PATCH = "undone.patch";
/** Puts back the uncommitted lines of the user's that the change replaces. */
export const REPLACED_PATCH = "replaced.patch";

/** What a conversation keeps across its jobs: the workspace and the agent's private state. */
export function threadFile(thread: string, name = ""): string {
  return join(stateHome(), "threads", thread, name);
}

/** Named after the checkout, since tools take a project's name from its folder. `..` and `../..` are the copy's own. */
export function workspacePath(folder: string, root: string): string {
  return join(folder, "work", basename(dirname(root)) || "root", basename(root) || "root");
}

/** A checkout's proving copies are named `<project>-<number>`. */
export function provingFolder(name = ""): string {
  return join(stateHome(), "proving", name);
}

export function provingLock(name: string): string {
  return `proving-${name}`;
}

/** Freed copies that wait for a checkout's next job, named `<project>-<kind>`. */
export function spareFolder(name = ""): string {
  return join(stateHome(), "spare", name);
}

/** Work that existed only in a job's copy. Nothing but the user deletes it. */
export function savedFolder(id = "", name = ""): string {
  return join(stateHome(), "saved", id, name);
}

/** A continuous pairing's settings, relative to the checkout. */
export const PAIR_MARKER = ".claudor/pair.md";

export function hasPairMarker(root: string): boolean {
  return existsSync(`${root}/${PAIR_MARKER}`);
}

/** A patch has only the pointer of a file in Git LFS. This LFS storage has the content. */
export function lfsBeside(patch: string): string {
  return `${patch}.lfs`;
}
