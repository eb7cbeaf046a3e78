// Setup and uninstall are one comparison: what the receipt says is there, against what should be.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import {
  type Bundle,
  type DesiredSettings,
  desiredBundles,
  desiredSettings,
  hasPlugin,
  stablePath,
} from "./desired-config.ts";
import type { FieldChange } from "./entry-updates.ts";
import type { Place } from "./places.ts";
import { planSettings } from "./plan-settings.ts";
import { emptyReceipt, fingerprint, type Receipt, readReceipt } from "./receipt.ts";
import type { Entry } from "./settings-edits.ts";
import { isLink, missingFolders, readExactly } from "./user-files.ts";

export interface Change {
  path: string;
  /** Null when there is no such file. */
  before: string | null;
  after: string | null;
  /** For a settings file, the entries that come and go. */
  adds?: Entry[];
  removes?: Entry[];
  /** Those of them that are one entry, changed where it stands. */
  updates?: Update[];
}

export interface Update {
  was: Entry;
  now: Entry;
  fields: FieldChange[];
}

export interface Plan {
  place: Place;
  changes: Change[];
  /** What is left alone, and why. */
  notes: string[];
  /** What setup had added so far, and what it will have added afterwards. */
  previous: Receipt;
  receipt: Receipt;
}

export function planSetup(place: Place): Plan {
  const plan = compare(place, desiredBundles(place), desiredSettings(place));
  if (hasPlugin(place))
    plan.notes.push("The claudor plugin already brings the skills, hooks and MCP server.");
  else if (!Bun.which("claudor"))
    plan.notes.push(`Add ${dirname(stablePath())} to PATH, where the skills look for claudor.`);
  const created = plan.changes.flatMap(({ path, after }) => (after === null ? [] : missingFolders(path)));
  plan.receipt.folders = [...new Set([...plan.previous.folders, ...created])];
  return plan;
}

export function planUninstall(place: Place): Plan {
  return compare(place, [], []);
}

function compare(place: Place, bundles: Bundle[], settings: DesiredSettings[]): Plan {
  const previous = readReceipt(place) ?? emptyReceipt();
  const plan: Plan = { place, changes: [], notes: [], previous, receipt: emptyReceipt() };
  for (const bundle of bundles) planBundle(plan, bundle);
  for (const path of Object.keys(previous.files)) if (!plan.receipt.files[path]) planRemoval(plan, path);
  for (const file of new Set([...settings.map(({ file }) => file), ...Object.keys(previous.settings)]))
    planSettings(plan, settings.find((desired) => desired.file === file) ?? { file, entries: () => [] });
  return plan;
}

function planBundle({ changes, notes, previous, receipt }: Plan, bundle: Bundle): void {
  const files = Object.entries(bundle.files).map(([path, after]) => ({
    path,
    before: readExactly(path),
    after,
  }));
  const ours = files.some(({ path }) => previous.files[path]);
  if (!ours && (existsSync(bundle.path) || isLink(bundle.path))) {
    if (files.some(({ before, after }) => before !== after))
      notes.push(`Kept ${bundle.path}, which setup did not write. Move it away to get claudor's.`);
    return;
  }
  for (const file of files) {
    const { path, before, after } = file;
    const written = previous.files[path];
    if (before === null || before === after || fingerprint(before) === written) {
      receipt.files[path] = fingerprint(after);
      if (before !== after) changes.push(file);
    } else {
      if (written) receipt.files[path] = written;
      notes.push(`Kept ${path}, which you edited. Delete it to get claudor's.`);
    }
  }
}

function planRemoval({ changes, notes, previous }: Plan, path: string): void {
  const before = readExactly(path);
  if (before === null) return;
  if (fingerprint(before) === previous.files[path]) changes.push({ path, before, after: null });
  else notes.push(`Kept ${path}, which you edited.`);
}
