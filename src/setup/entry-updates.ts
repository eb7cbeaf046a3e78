// An entry is brought up to date where it stands, field by field, so that what the user changed in it stays.
import {
  findNodeAtLocation,
  getNodePath,
  getNodeValue,
  type JSONPath,
  type Node,
  stripComments,
} from "jsonc-parser";
import { append, endOf, nodeAt, remove, splice, valueAt } from "./json-text.ts";
import { type Entry, findEntry } from "./settings-edits.ts";

/** Both values are setup's own, never the user's. A field that comes or goes lacks one. */
export interface FieldChange {
  name: string;
  from?: unknown;
  to?: unknown;
}

type Fields = Record<string, unknown>;
type Hook = { command?: unknown };

function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function hooksOf(value: unknown): Hook[] {
  return isObject(value) && Array.isArray(value.hooks) ? value.hooks.filter(isObject) : [];
}

/** A hook's command without the binary, which may move. */
function role({ command }: Hook): string {
  return `${command}`.replace(/^.* (?=hook\b)/s, "");
}

/** Whether `now` is this version's form of the entry that an earlier setup wrote. */
export function succeeds(was: Entry, now: Entry): boolean {
  if (was.how !== now.how || !Bun.deepEquals(was.path, now.path)) return false;
  if (was.how !== "item") return true;
  if (!isObject(was.value) || !isObject(now.value)) return was.value === now.value;
  const roles = (value: Fields): string[] => (value.hooks ? hooksOf(value) : [value]).map(role);
  const earlier = roles(was.value);
  return roles(now.value).some((each) => earlier.includes(each));
}

/** Also finds a group of hooks that the user has added to or taken from. */
export function locate(text: string, entry: Entry): Node | undefined {
  const commands = hooksOf(entry.value).map(({ command }) => command);
  return (
    findEntry(text, entry) ??
    nodeAt(text, entry.path)?.children?.findLast((group) =>
      hooksOf(getNodeValue(group)).some(({ command }) => commands.includes(command)),
    )
  );
}

/** Changes each field in which `now` differs from `was`, unless the user has changed it too. */
export function updateEntry(before: string, was: Entry, now: Entry): { text: string; fields: FieldChange[] } {
  let text = before;
  const fields: FieldChange[] = [];

  function update(at: JSONPath, name: string, from: unknown, to: unknown): void {
    const node = nodeAt(text, at);
    const current = node && plainValue(node);
    if (at.at(-1) === "hooks" && Array.isArray(current) && Array.isArray(from) && Array.isArray(to)) {
      updateHooks(at, name, from, to);
    } else if (isObject(current) && isObject(from ?? {}) && isObject(to ?? {})) {
      const [old, next] = [from ?? {}, to ?? {}] as [Fields, Fields];
      for (const key of Object.keys({ ...old, ...next }))
        update([...at, key], `${name}.${key}`, old[key], next[key]);
      const left = nodeAt(text, at) as Node;
      if (to === undefined && left.children?.length === 0) text = remove(text, left);
    } else if (Bun.deepEquals(current, from) && !Bun.deepEquals(from, to)) {
      fields.push({ name, from, to });
      if (!node) text = append(text, nodeAt(text, at.slice(0, -1)) as Node, `${at.at(-1)}`, to);
      else if (to === undefined) text = remove(text, node);
      else text = splice(text, node.offset, endOf(node), JSON.stringify(to));
    }
  }

  /** A hook of ours that is missing comes back, since notices need them all. */
  function updateHooks(at: JSONPath, name: string, from: Hook[], to: Hook[]): void {
    const indexOf = (hook?: Hook): number =>
      (valueAt(text, at) as (Hook | null)[]).findLastIndex((each) => hook && each?.command === hook.command);
    for (const hook of to) {
      const old = from.find((each) => role(each) === role(hook));
      const index = indexOf(old);
      if (index >= 0) update([...at, index], `${name}.${index}`, old, hook);
      else if (indexOf(hook) < 0) {
        fields.push({ name, to: hook });
        text = append(text, nodeAt(text, at) as Node, null, hook);
      }
    }
    for (const old of from.filter((each) => !to.some((hook) => role(hook) === role(each)))) {
      const node = nodeAt(text, [...at, indexOf(old)]);
      if (!node || isEdited(text, node, old)) continue;
      fields.push({ name, from: old });
      text = remove(text, node);
    }
  }

  const node = locate(text, was);
  if (node) update(getNodePath(node), was.path.join("."), was.value, now.value);
  return { text, fields };
}

/** Whether it holds anything of the user's that would go with it. Their own hooks in our group stay anyway. */
export function isEdited(text: string, node: Node, written: unknown): boolean {
  const source = text.slice(node.offset, endOf(node));
  if (stripComments(source) !== source) return true;
  if (node.type !== "object" || !isObject(written)) return !Bun.deepEquals(plainValue(node), written);
  return Object.keys(getNodeValue(node)).some((key) => {
    const field = findNodeAtLocation(node, [key]) as Node;
    if (key !== "hooks") return isEdited(text, field, written[key]);
    return field.children?.some((hook) => {
      const ours = hooksOf(written).find(({ command }) => command === getNodeValue(hook)?.command);
      return ours && isEdited(text, hook, ours);
    });
  });
}

/** The parser's objects have no prototype. */
function plainValue(node: Node): unknown {
  return structuredClone(getNodeValue(node));
}
