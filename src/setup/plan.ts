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
import { checkJson, nodeAt } from "./json-text.ts";
import type { Place } from "./places.ts";
import { emptyReceipt, fingerprint, type Receipt, readReceipt } from "./receipt.ts";
import { type Added, addEntries, type Entry, findEntry, removeEntries } from "./settings-edits.ts";
import { isLink, missingFolders, readExactly } from "./user-files.ts";

export interface Change {
  path: string;
  /** Null when there is no such file. */
  before: string | null;
  after: string | null;
  /** For a settings file, the entries that come and go. */
  adds?: Entry[];
  removes?: Entry[];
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

function planSettings(
  { changes, notes, previous, receipt }: Plan,
  { file, seed, entries }: DesiredSettings,
): void {
  const before = readExactly(file);
  checkJson(file, before ?? "");
  const recorded = previous.settings[file] ?? { added: [] };
  const present = recorded.added.filter((entry) => findEntry(before ?? "", entry));
  const theirs = removeEntries(before, recorded);
  const desired = entries(theirs ?? "");
  const { text, record } =
    desired.length > 0 ? addEntries(file, theirs, desired, seed) : { text: theirs, record: { added: [] } };
  if (desired.some((entry) => entry.path[0] === "mcpServers" && !findEntry(text ?? "", entry)))
    notes.push(`Kept the MCP server "claudor" in ${file}, which setup did not add.`);
  if (
    desired.length === 0 &&
    /claudor['"]? statusline/.test(nodeAt(text ?? "", ["statusLine", "command"])?.value ?? "")
  )
    notes.push(`Kept the statusline in ${file}, which you edited. It still runs claudor.`);

  const adds = without(record.added, present);
  const removes = without(present, record.added);
  // With nothing to add or remove, the file stays as the user has arranged it since.
  const same = adds.length + removes.length === 0 && (desired.length > 0 || text === before);
  if (record.added.length > 0) receipt.settings[file] = same ? recorded : record;
  if (!same) changes.push({ path: file, before, after: text, adds, removes });
}

function without(entries: Added[], others: Added[]): Entry[] {
  const plain = ({ how, path, value }: Added): Entry => ({ how, path, value });
  return entries.map(plain).filter((entry) => !others.some((other) => Bun.deepEquals(plain(other), entry)));
}
