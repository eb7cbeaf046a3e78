// One settings file's part of a plan: what setup wrote, what is there now, and what should be.
import { dirname, join } from "node:path";
import type { DesiredSettings } from "./desired-config.ts";
import { isEdited, locate, succeeds, updateEntry } from "./entry-updates.ts";
import { checkJson, checkPlainJson, endOf, nodeAt } from "./json-text.ts";
import { readsPlainJson } from "./places.ts";
import type { Plan, Update } from "./plan.ts";
import { fingerprint, receiptFile } from "./receipt.ts";
import { type Added, addEntries, type Entry, findEntry, removeEntries } from "./settings-edits.ts";
import { readExactly } from "./user-files.ts";

const isServer = ({ path }: Entry): boolean => path[0] === "mcpServers";
const isApproval = ({ path }: Entry): boolean => path[0] === "permissions";
const plain = ({ how, path, value }: Entry): Entry => ({ how, path, value });

export function planSettings(plan: Plan, { file, seed, entries }: DesiredSettings): void {
  const { place, changes, notes, previous, receipt } = plan;
  const before = readExactly(file);
  const current = before ?? "";
  checkJson(file, current);
  const recorded = previous.settings[file] ?? { added: [] };
  const desired = entries(removeEntries(before, recorded) ?? "");
  if (desired.length > 0 && readsPlainJson(place, file)) checkPlainJson(file, current);

  const present = recorded.added.filter((entry) => locate(current, entry));
  // With none left, the file was reset, which is no choice against any one of them.
  const declined = present.some(isApproval)
    ? recorded.added.filter((entry) => isApproval(entry) && !present.includes(entry))
    : [];
  const successors = new Map<Added, Entry>();
  const fresh = desired.filter((now) => {
    const was = [...present, ...declined].find((each) => !successors.has(each) && succeeds(each, now));
    if (was) successors.set(was, now);
    return !was;
  });
  const leftOut = declined.filter((entry) => successors.has(entry)).map(({ value }) => value);
  if (leftOut.length > 0) notes.push(`Left out of ${file}, since you removed it: ${leftOut.join(", ")}`);

  const outdated = recorded.added.filter((entry) => !successors.has(entry));
  const leaving = keepEdits(plan, file, current, outdated);
  let text = removeEntries(before, {
    added: leaving,
    ...(desired.length === 0 && { started: recorded.started }),
  });
  const updates: Update[] = [];
  for (const [was, now] of successors) {
    const updated = updateEntry(text ?? "", was, now);
    text = updated.text;
    if (updated.fields.length > 0) updates.push({ was: plain(was), now, fields: updated.fields });
  }
  const added = fresh.length > 0 ? addEntries(file, text, fresh, seed) : null;
  text = added?.text ?? text;
  if (desired.some((entry) => isServer(entry) && !findEntry(text ?? "", entry)))
    notes.push(`Kept the MCP server "claudor" in ${file}, which setup did not add.`);
  if (desired.length === 0) notes.push(...leftovers(file, text ?? "", recorded.added));

  const adds = [...(added?.record.added ?? []).map(plain), ...updates.map(({ now }) => now)];
  const removes = [
    ...leaving.filter((entry) => present.includes(entry)).map(plain),
    ...updates.map(({ was }) => was),
  ];
  // With nothing to add or remove, the file stays as the user has arranged it since.
  const same = adds.length + removes.length === 0 && (desired.length > 0 || text === before);
  const staying = [...successors].map(([was, { value }]) => ({ ...was, value }));
  const ours = [...staying, ...(added?.record.added ?? [])].map((entry) => inheritParents(entry, outdated));
  if (ours.length > 0)
    receipt.settings[file] = same
      ? recorded
      : { added: ours, started: added?.record.started ?? recorded.started };
  if (!same) changes.push({ path: file, before, after: text, adds, removes, updates });
}

/**
 * Returns the entries that may go. An edited server stays, since it may hold keys. A hook or statusline would fail
 * on every turn without the binary, so it goes, and the user's form of it is saved.
 */
function keepEdits({ place, changes, notes }: Plan, file: string, text: string, outdated: Added[]): Added[] {
  const edited = outdated.flatMap((entry) => {
    const node = locate(text, entry);
    return node && isEdited(text, node, entry.value)
      ? { entry, source: text.slice(node.offset, endOf(node)) }
      : [];
  });
  const saved = edited.filter(({ entry }) => !isServer(entry));
  if (saved.length > 0) {
    const after = saved
      .map(({ entry, source }) => `// ${entry.path.join(".")} in ${file}\n${source}\n`)
      .join("\n");
    const path = join(dirname(receiptFile(place)), `edited-${fingerprint(after)}.json`);
    if (readExactly(path) === null) changes.push({ path, before: null, after });
    const names = new Set(saved.map(({ entry }) => entry.path.join(".")));
    notes.push(`Your edits to claudor's ${[...names].join(", ")} are saved in ${path}.`);
  }
  return outdated.filter((each) => !(isServer(each) && edited.some(({ entry }) => entry === each)));
}

function leftovers(file: string, text: string, recorded: Added[]): string[] {
  const runs = (key: string, command: RegExp): boolean => {
    const node = nodeAt(text, [key]);
    return !!node && command.test(text.slice(node.offset, endOf(node)));
  };
  return [
    runs("statusLine", /claudor(\\"|')? statusline/) && "the statusline",
    runs("hooks", /claudor(\\"|')? hook/) && "a hook",
    recorded.some((entry) => isServer(entry) && nodeAt(text, entry.path)) && 'the MCP server "claudor"',
  ].flatMap((what) => (what ? `Kept ${what} in ${file}, which you edited. It still runs claudor.` : []));
}

/** The objects and arrays that were made for an entry that is gone must go with the last one in them. */
function inheritParents(entry: Added, gone: Added[]): Added {
  const shared = gone.filter(({ path, existed }) =>
    path.slice(0, existed + 1).every((key, at) => key === entry.path[at]),
  );
  const made = shared.filter(({ path, existed }) => existed < path.length);
  return { ...entry, existed: Math.min(entry.existed, ...made.map(({ existed }) => existed)) };
}
