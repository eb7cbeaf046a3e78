// Processes that a script started with an environment of its own, so that they lack the job's mark.
import { readlinkSync } from "node:fs";
import { ps } from "./identity.ts";
import { lsof } from "./leftovers.ts";
import { ancestors, type ListedProcess, readProc, withDescendants } from "./list-processes.ts";

/** The programs that adopt orphans in place of process 1. */
const ADOPTS = /^(systemd|tini|dumb-init|init|Relay\b.*)\n/;

/** Those in the sandbox that `pid` runs in, where that has process ids of its own. */
export function inSandboxOf(pid: number, all: ListedProcess[]): ListedProcess[] {
  const space = link(pid, "ns/pid");
  if (!space || space === link(process.pid, "ns/pid")) return [];
  return all.filter((each) => !each.marked && link(each.pid, "ns/pid") === space);
}

/**
 * Those that began after we did, work in the real path `folder`, have no terminal and have lost their parent, with their
 * descendants. An editor that the user opened there is just the same, so they must never be signalled.
 */
export function orphansIn(folder: string, all: ListedProcess[]): ListedProcess[] {
  const began = startOf(all.find(({ pid }) => pid === process.pid));
  const adopters =
    process.platform === "linux" ? ancestors().filter((pid) => ADOPTS.test(readProc(`${pid}`, "comm"))) : [];
  const unmarked = all.filter(({ marked, pid }) => !marked && pid !== process.pid);
  return withDescendants(unmarked, (each) => {
    if (![1, ...adopters].includes(each.parent) || !(startOf(each) >= began)) return false;
    const cwd = workingFolder(each.pid);
    return `${cwd}/`.startsWith(`${folder}/`) && !hasTerminal(each.pid);
  });
}

function startOf(listed: ListedProcess | undefined): number {
  const started = listed?.key.replace(/^\d+:/, "") ?? "never";
  return process.platform === "linux" ? Number(started) : Date.parse(started);
}

function workingFolder(pid: number): string | undefined {
  return process.platform === "linux" ? link(pid, "cwd") : lsof(pid, "-dcwd", "-Fn").match(/^n(.*)/m)?.[1];
}

function hasTerminal(pid: number): boolean {
  if (process.platform !== "linux") return !ps("-o", "tty=", "-p", `${pid}`).includes("?");
  const stat = readProc(`${pid}`, "stat");
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ")[4] !== "0";
}

function link(pid: number, name: string): string | undefined {
  try {
    return readlinkSync(`/proc/${pid}/${name}`);
  } catch {
    // It has just gone, or is another user's.
    return undefined;
  }
}
