import { existsSync } from "node:fs";
import { ClaudorError } from "../../errors.ts";
import { childEnv } from "../../process/child-env.ts";
import { stateHome } from "../../store/paths.ts";

/**
 * Starts claudor itself and returns its process id. The shell in between exits at once, so the new process is
 * nobody's child and survives a host that kills the whole tree under a command.
 */
export function launchDetached(args: string[], errorLog = "/dev/null"): number {
  const { stdout } = Bun.spawnSync({ ...viaShell(args, errorLog), stdio: ["ignore", "pipe", "ignore"] });
  return Number(stdout.toString());
}

/** The same for a hook, which cannot afford to wait for the process id. */
export function launchAndLeave(args: string[]): void {
  Bun.spawn({ ...viaShell(args, "/dev/null"), stdio: ["ignore", "ignore", "ignore"] }).unref();
}

function viaShell(args: string[], errorLog: string) {
  const script = 'log=$1; shift; "$@" </dev/null >/dev/null 2>>"$log" & echo $!';
  return {
    cmd: ["/bin/sh", "-c", script, "sh", errorLog, ownPath(), ...args],
    cwd: stateHome(),
    env: {
      // The user's way to the checkout, links included, which the shell is about to overwrite.
      CLAUDOR_PWD: process.env.PWD,
      ...childEnv(),
      CLAUDOR_HOME: stateHome(),
      // The engine sizes its heap by the machine's memory, and would let garbage from a fast stream pile up.
      BUN_JSC_forceRAMSize: String(64 * 1024 * 1024),
      // Its top tier would take a core from a copy's fill, and be ready only when that is over.
      BUN_JSC_useFTLJIT: "0",
    },
    detached: true,
  };
}

/** An upgrade may have replaced or removed the file that this process started from. */
export function ownPath(): string {
  const path = process.execPath.replace(/ \(deleted\)$/, "");
  const found = existsSync(path) ? path : Bun.which("claudor");
  if (found) return found;
  throw new ClaudorError("binary_missing", `claudor is no longer at ${path}.`, { fix: "Install it again." });
}
