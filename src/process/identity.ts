import { readFileSync, readlinkSync, statSync } from "node:fs";
import * as s from "../schema.ts";

/** A process id with its start time, since ids alone are reused. */
export const ProcessIdentity = s.object({
  pid: s.number,
  started: s.string,
});
export type ProcessIdentity = s.Infer<typeof ProcessIdentity>;

/** Null when no such process is running. */
export function identify(pid: number): ProcessIdentity | null {
  const started = process.platform === "linux" ? startFromProc(pid) : startFromPs(pid);
  return started ? { pid, started } : null;
}

export function isRunning({ pid, started }: ProcessIdentity): boolean {
  return identify(pid)?.started === started;
}

/** Whether some process has this id. It takes no `ps`. */
export function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Where a process writes its errors. Null if it has ended, is not ours to look at, or the system is not Linux. */
export function errorFileOf(pid: number): string | null {
  try {
    return readlinkSync(`/proc/${pid}/fd/2`);
  } catch {
    return null;
  }
}

/** A process id means something only in its own namespace. Zero where the system has none. */
export function pidNamespace(): number {
  return statSync("/proc/self/ns/pid", { throwIfNoEntry: false })?.ino ?? 0;
}

/** Empty where a sandbox forbids it. */
export function ps(...args: string[]): string {
  try {
    return Bun.spawnSync(["/bin/ps", ...args], { env: { LC_ALL: "C", TZ: "UTC" } }).stdout.toString();
  } catch {
    return "";
  }
}

let boot: string | undefined;

function startFromProc(pid: number): string | null {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    // Start times count from boot, so they repeat after a reboot.
    boot ??= readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
    return fields[0] === "Z" ? null : `${boot}:${fields[19]}`;
  } catch {
    return null;
  }
}

function startFromPs(pid: number): string | null {
  return ps("-o", "state=,lstart=", "-p", String(pid)).match(/^\s*[^Z\s]\S*\s+(.*\S)/)?.[1] ?? null;
}
