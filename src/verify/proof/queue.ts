// Whose turn it is in a checkout's proving copies. Tickets are locks, so a killed process gives up its place.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ringBell, until } from "../../store/bell.ts";
import { isLocked, lockFile, tryLock } from "../../store/lock.ts";
import { provingFolder, provingLock } from "../../store/paths.ts";

/** In order of going first. */
const RANKS = ["proof", "control", "early"] as const;
export type Rank = (typeof RANKS)[number];

export interface Lease extends Disposable {
  folder: string;
}

function tickets(project: number): string[] {
  const folder = lockFile("");
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names
    .filter((name) => name.startsWith(`ticket-${project}-`) && isHeld(join(folder, name), name))
    .sort();
}

function isHeld(path: string, name: string): boolean {
  try {
    if (isLocked(path)) return true;
  } catch {
    // Its holder has just removed it.
  }
  // A new one may be about to be locked.
  if (Date.now() - Number(name.split("-")[3]) > 60_000) rmSync(path, { force: true });
  return false;
}

export function isProofWaiting(project: number): boolean {
  return tickets(project).some((name) => name.startsWith(`ticket-${project}-0-`));
}

export function isAnyWaiting(project: number): boolean {
  return tickets(project).length > 0;
}

export async function takeProvingCopy(
  project: number,
  { rank, copies, signal, onWait }: { rank: Rank; copies: number; signal: AbortSignal; onWait(): void },
): Promise<Lease> {
  signal.throwIfAborted();
  const ticket = `ticket-${project}-${RANKS.indexOf(rank)}-${Date.now()}-${crypto.randomUUID()}`;
  let waited = false;
  const look = (): Lease | undefined => {
    const first = !tickets(project).some((other) => other < ticket);
    for (let slot = 0; first && slot < copies; slot++) {
      const name = `${project}-${slot}`;
      const held = tryLock(lockFile(provingLock(name)));
      if (held) return { folder: provingFolder(name), [Symbol.dispose]: () => release(held) };
    }
    if (waited) return undefined;
    waited = true;
    onWait();
    ringBell();
    return undefined;
  };
  const place = tryLock(lockFile(ticket));
  try {
    const lease = await until(look, { signal, everyMs: 500 });
    if (!lease) throw signal.reason;
    return lease;
  } finally {
    rmSync(lockFile(ticket), { force: true });
    release(place);
  }
}

function release(lock: Disposable | null): void {
  lock?.[Symbol.dispose]();
  ringBell();
}
