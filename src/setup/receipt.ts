import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as s from "../schema.ts";
import { readJson, writePrivate } from "../store/files.ts";
import { stateHome } from "../store/paths.ts";
import type { Place } from "./places.ts";
import { SettingsRecord } from "./settings-edits.ts";

/** What setup added to one place. It is a plain file, so that uninstall works with a broken store. */
export const Receipt = s.object({
  /** The fingerprint of each file that it wrote whole, by path. */
  files: s.record(s.string),
  settings: s.record(SettingsRecord),
  folders: s.strings,
});
export type Receipt = s.Infer<typeof Receipt>;

export function emptyReceipt(): Receipt {
  return { files: {}, settings: {}, folders: [] };
}

export function fingerprint(text: string): string {
  return Bun.hash(text).toString(36);
}

export function receiptFile({ host, folder }: Place): string {
  return join(stateHome(), "setup", `${host}-${fingerprint(folder)}.json`);
}

export function readReceipt(place: Place): Receipt | null {
  return readJson(
    receiptFile(place),
    Receipt,
    `What setup added to ${place.folder} now counts as yours. Restore the file, or remove claudor's entries there by hand.`,
  );
}

export function saveReceipt(place: Place, receipt: Receipt | null): void {
  const file = receiptFile(place);
  const before = readReceipt(place);
  if (!before && existsSync(file)) renameSync(file, `${file}.damaged`);
  if (receipt) writePrivate(file, JSON.stringify({ ...before, ...receipt }));
  else rmSync(file, { force: true });
}
