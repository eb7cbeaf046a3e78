import { rmSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent, writePrivate } from "../store/files.ts";
import { stateHome } from "../store/paths.ts";
import type { Place } from "./places.ts";
import type { SettingsRecord } from "./settings-edits.ts";

/** What setup added to one place. It is a plain file, so that uninstall works with a broken store. */
export interface Receipt {
  /** The fingerprint of each file that it wrote whole, by path. */
  files: Record<string, string>;
  settings: Record<string, SettingsRecord>;
  folders: string[];
}

export function emptyReceipt(): Receipt {
  return { files: {}, settings: {}, folders: [] };
}

export function fingerprint(text: string): string {
  return Bun.hash(text).toString(36);
}

function receiptFile({ host, folder }: Place): string {
  return join(stateHome(), "setup", `${host}-${fingerprint(folder)}.json`);
}

export function readReceipt(place: Place): Receipt | null {
  return JSON.parse(readIfPresent(receiptFile(place)) ?? "null");
}

export function saveReceipt(place: Place, receipt: Receipt | null): void {
  if (receipt) writePrivate(receiptFile(place), JSON.stringify(receipt));
  else rmSync(receiptFile(place), { force: true });
}
