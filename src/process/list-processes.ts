import { readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { ps } from "./identity.ts";

export interface ListedProcess {
  pid: number;
  parent: number;
  group: number;
  /** Tells this process from a later one with the same id. */
  key: string;
  /** Whether its environment holds the entry that was asked about. */
  marked: boolean;
}

/** Every live process, marked when its environment has `entry` (`NAME=value`). None where a sandbox forbids `ps`. */
export function listProcesses(entry: string): ListedProcess[] {
  return process.platform === "linux" ? listFromProc(entry) : listFromPs(entry);
}

export function withDescendants(
  all: ListedProcess[],
  isRoot: (each: ListedProcess) => boolean,
): ListedProcess[] {
  const children = Map.groupBy(all, (each) => each.parent);
  const found = new Set(all.filter(isRoot));
  for (const { pid } of found) for (const child of children.get(pid) ?? []) found.add(child);
  return [...found];
}

/** The ids of this process's parent, its parent, and so on. */
export function ancestors(): number[] {
  const table = process.platform === "linux" ? null : listFromPs("");
  const parentOf = (pid: number): number =>
    table
      ? (table.find((each) => each.pid === pid)?.parent ?? 0)
      : Number(readProc(`${pid}`, "status").match(/^PPid:\s*(\d+)/m)?.[1]);
  const found: number[] = [];
  for (let pid = process.ppid; pid > 1 && !found.includes(pid); pid = parentOf(pid)) found.push(pid);
  return found;
}

/** Whether any process that we can see, such as a shell or a server, has its working folder or an open file in `folder`. */
export function isWorkedIn(folder: string): boolean {
  const top = `${realpathSync(folder)}/`;
  const held = process.platform === "linux" ? heldFromProc() : heldFromLsof();
  return held.some((each) => `${each}/`.startsWith(top));
}

function heldFromProc(): string[] {
  // A process or a descriptor may have just gone, or be another user's.
  const orNone = (read: () => string[]): string[] => {
    try {
      return read();
    } catch {
      return [];
    }
  };
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => [
      `/proc/${pid}/cwd`,
      ...orNone(() => readdirSync(`/proc/${pid}/fd`)).map((fd) => `/proc/${pid}/fd/${fd}`),
    ])
    .flatMap((link) => orNone(() => [readlinkSync(link)]));
}

/** Programs and libraries (`txt`) are most of a full listing, and nobody writes through them. */
function heldFromLsof(): string[] {
  const { stdout } = Bun.spawnSync(["/usr/sbin/lsof", "-w", "-b", "-n", "-P", "-d", "^txt", "-Fn"], {
    env: {},
  });
  return stdout.toString().match(/(?<=^n)\/.*/gm) ?? [];
}

function listFromProc(entry: string): ListedProcess[] {
  return readdirSync("/proc").flatMap((name) => {
    const stat = /^\d+$/.test(name) && readProc(name, "stat");
    if (!stat) return [];
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [state, parent, group] = fields;
    const isKernelThread = fields[20] === "0";
    if (state === "Z" || isKernelThread) return [];
    return {
      pid: Number(name),
      parent: Number(parent),
      group: Number(group),
      key: `${name}:${fields[19]}`,
      marked: `\0${readProc(name, "environ")}`.includes(`\0${entry}\0`),
    };
  });
}

/** Empty when the process has just gone or is another user's. */
export function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return "";
  }
}

export function listFromPs(entry: string): ListedProcess[] {
  const list = (flags: string) => ps(flags, "-o", "pid=,ppid=,pgid=,state=,lstart=,command=");
  const rows = (text: string) => [...text.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(.{24})(.*)$/gm)];
  const mentions = (command = "") => command.split(" ").filter((word) => word === entry).length;

  const withEnvironment = rows(list("axeww"));
  // ps prints the environment after the arguments, and a stranger may have the entry as an argument.
  const suspects = withEnvironment.some((row) => mentions(row[5]) > 0);
  const inArguments = new Map(suspects ? rows(list("axww")).map((row) => [row[1], mentions(row[5])]) : []);
  return withEnvironment.map(([, pid, parent, group, started, command]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    key: `${pid}:${started}`,
    marked: mentions(command) > (inArguments.get(pid) ?? 0),
  }));
}
