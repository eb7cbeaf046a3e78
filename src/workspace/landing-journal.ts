import { documents } from "../store/documents.ts";
import { lockFile } from "../store/lock.ts";

/** Checkouts that an apply or undo is writing to, by root. `final` once it must no longer be rolled back. */
export const landingsUnderWay = documents<{ root: string; final: boolean }>("landing");

export function landingLock(root: string): string {
  return lockFile(`landing-${Bun.hash(root).toString(36)}`);
}
