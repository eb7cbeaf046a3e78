// Entries that setup adds to a settings file, each recorded so that it can be taken out again.
import { findNodeAtLocation, getNodeValue, type Node } from "jsonc-parser";
import * as s from "../schema.ts";
import { shellUnquote } from "../text/shell-quote.ts";
import { append, endOf, lineEnding, nodeAt, remove, splice, unusable } from "./json-text.ts";

export const Entry = s.object({
  /** `item` joins the array at `path`. `set` yields to a value that is there, and `replace` does not. */
  how: s.oneOf("item", "set", "replace"),
  path: s.strings,
  value: s.unknown,
});
export type Entry = s.Infer<typeof Entry>;

export const Added = s.object({
  ...Entry.fields,
  /** How many of the path's keys were there already. */
  existed: s.number,
  /** The text of the value that it replaced. */
  replaced: s.optional(s.string),
});
export type Added = s.Infer<typeof Added>;

/** What setup did to one settings file. */
export const SettingsRecord = s.object({
  added: s.array(Added),
  /** The file before and after it got its outer object, if it had none. Null means no file. */
  started: s.optional(s.object({ before: s.nullable(s.string), after: s.string })),
});
export type SettingsRecord = s.Infer<typeof SettingsRecord>;

/** `seed` is what a new file must hold to be valid. */
export function addEntries(
  file: string,
  before: string | null,
  entries: Entry[],
  seed: object = {},
): { text: string; record: SettingsRecord } {
  let text = before ?? "";
  const record: SettingsRecord = { added: [] };
  if (!nodeAt(text, [])) {
    text += `${/(^\uFEFF?|\n)$/.test(text) ? "" : "\n"}${JSON.stringify(seed, null, 2)}\n`.replaceAll(
      "\n",
      lineEnding(text),
    );
    record.started = { before, after: text };
  }
  for (const entry of entries) {
    const { how, path, value } = entry;
    const existed = path.findLastIndex((_, at) => nodeAt(text, path.slice(0, at + 1))) + 1;
    const node = nodeAt(text, path.slice(0, existed)) as Node;
    const [key = null, ...below] = path.slice(existed);
    if (key === null && how !== "item") {
      if (how === "set") continue;
      record.added.push({ ...entry, existed, replaced: text.slice(node.offset, endOf(node)) });
      text = splice(text, node.offset, endOf(node), JSON.stringify(value));
      continue;
    }
    const expected = key === null ? "array" : "object";
    if (node.type !== expected)
      throw unusable(file, `${path.slice(0, existed).join(".")} is not an ${expected}`);
    if (findEntry(text, entry)) continue;
    const leaf = how === "item" && key !== null ? [value] : value;
    text = append(
      text,
      node,
      key,
      below.reduceRight((inner, name) => ({ [name]: inner }), leaf),
    );
    record.added.push({ ...entry, existed });
  }
  return { text, record };
}

/** Leaves whatever the user has put in the place of an entry. Null means that the file should go. */
export function removeEntries(current: string | null, { added, started }: SettingsRecord): string | null {
  if (current === null) return null;
  let text = current;
  for (const entry of added.toReversed()) {
    // Cursor needs the version for the hooks that the user has added since.
    if (entry.path[0] === "version" && nodeAt(text, ["hooks"])?.children?.length) continue;
    const node = findEntry(text, entry);
    if (!node) text = unwrapStatusline(removeTimer(removeFromGroups(text, entry), entry), entry);
    else text = entry.replaced ? splice(text, node.offset, endOf(node), entry.replaced) : remove(text, node);
    for (let depth = entry.path.length; depth > entry.existed; depth--) {
      const made = nodeAt(text, entry.path.slice(0, depth));
      if (made && /^[[{]\s*[\]}]$/.test(text.slice(made.offset, endOf(made)))) text = remove(text, made);
    }
  }
  return started && text === started.after ? started.before : text;
}

/** The user may have edited their own command where it is, inside ours. */
function unwrapStatusline(text: string, { path }: Entry): string {
  const node = path[0] === "statusLine" && nodeAt(text, ["statusLine", "command"]);
  const word = node && `${node.value}`.match(/^(?:'[^']*|\S*)claudor'? statusline +--after[ =]+(.+)$/s)?.[1];
  const theirs = word && shellUnquote(word.trim());
  return node && theirs ? splice(text, node.offset, endOf(node), JSON.stringify(theirs)) : text;
}

/** A command that the user put in the place of our statusline must not stay on our timer. */
function removeTimer(text: string, { path, value }: Entry): string {
  const ours = (value as { refreshInterval?: number }).refreshInterval;
  const timer = ours === undefined ? undefined : nodeAt(text, [...path, "refreshInterval"]);
  return timer && timer.value === ours ? remove(text, timer) : text;
}

/** Claude Code keeps hooks in groups, and the user may have added to ours or taken from it. */
function removeFromGroups(current: string, { path, value }: Entry): string {
  let text = current;
  for (const hook of (value as { hooks?: unknown[] }).hooks ?? []) {
    const own = (nodeAt(text, path)?.children ?? [])
      .flatMap((group) => findNodeAtLocation(group, ["hooks"])?.children ?? [])
      .findLast((candidate) => identity(getNodeValue(candidate)) === identity(hook));
    const group = own?.parent?.parent?.parent;
    if (own && group) text = remove(text, own.parent?.children?.length === 1 ? group : own);
  }
  return text;
}

export function findEntry(text: string, { how, path, value }: Entry): Node | undefined {
  const node = nodeAt(text, path);
  const candidates = how === "item" ? node?.children : node && [node];
  return candidates?.findLast((candidate) => identity(getNodeValue(candidate)) === identity(value));
}

/** A hook, server or statusline is the same one while it runs the same commands, whatever else was tuned. */
function identity(value: unknown): string {
  const runs = JSON.stringify(value, ["hooks", "command"]);
  return runs.includes('"command"') ? runs : JSON.stringify(value);
}
