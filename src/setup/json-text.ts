// Edits to a settings file's text. jsonc-parser's own `modify` reformats the neighbouring lines and drops the
// comments next to what it removes, so these use only its tree and scanner, and each undoes the other exactly.
import {
  createScanner,
  findNodeAtLocation,
  getNodeValue,
  type JSONPath,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  visit,
} from "jsonc-parser";
import { ClaudorError } from "../errors.ts";

export function nodeAt(text: string, path: JSONPath, errors: ParseError[] = []): Node | undefined {
  // A space in place of a byte order mark keeps every offset.
  const root = parseTree(text.replace(/^\uFEFF/, " "), errors, {
    allowTrailingComma: true,
    allowEmptyContent: true,
  });
  return root && findNodeAtLocation(root, path);
}

export function valueAt(text: string, path: JSONPath): unknown {
  const node = nodeAt(text, path);
  return node && getNodeValue(node);
}

export function unusable(file: string, problem: string): ClaudorError {
  return new ClaudorError("settings_invalid", `Cannot use ${file}: ${problem}. Nothing was changed.`, {
    fix: "Correct that file, and run this again.",
  });
}

export function checkJson(file: string, text: string): void {
  const errors: ParseError[] = [];
  const root = nodeAt(text, [], errors);
  const [first] = errors;
  if (first) {
    const problem = printParseErrorCode(first.error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    throw unusable(file, `${problem} on line ${lineAt(text, first.offset)}`);
  }
  if (root && root.type !== "object") throw unusable(file, "it is not a JSON object");
  const repeated = root && repeatedKey(root);
  // Hosts read the last one, and an edit would go to the first.
  if (repeated) throw unusable(file, `it has "${repeated}" twice`);
}

/** The first comment or trailing comma, in a text that has passed `checkJson`. */
export function beyondPlainJson(text: string): string | null {
  const found: string[] = [];
  const note = (what: string, offset: number): void =>
    void found.push(`the ${what} on line ${lineAt(text, offset)}`);
  let comma = 0;
  visit(
    text.replace(/^\uFEFF/, " "),
    {
      onComment: (offset) => note("comment", offset),
      onSeparator: (_, offset) => {
        comma = offset;
      },
      onError: () => note("trailing comma", comma),
    },
    { allowEmptyContent: true },
  );
  return found[0] ?? null;
}

export function checkPlainJson(file: string, text: string): void {
  const extra = beyondPlainJson(text);
  if (!extra) return;
  throw new ClaudorError("settings_invalid", `The host rejects all of ${file}, because of ${extra}.`, {
    fix: `Remove ${extra} and any others, and run this again.`,
  });
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

function repeatedKey({ type, children = [] }: Node): string | undefined {
  if (type !== "object") return undefined;
  const seen = new Set<string>();
  for (const [key, value] of children.map((property) => property.children as [Node, Node])) {
    const repeated = seen.has(key.value) ? key.value : repeatedKey(value);
    if (repeated) return repeated;
    seen.add(key.value);
  }
  return undefined;
}

export function endOf({ offset, length }: Node): number {
  return offset + length;
}

export function splice(text: string, from: number, to: number, insert = ""): string {
  return text.slice(0, from) + insert + text.slice(to);
}

export function lineEnding(text: string): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}

/** Adds a last property to an object, or with a null key a last item to an array, in the file's own style. */
export function append(text: string, parent: Node, key: string | null, value: unknown): string {
  const last = parent.children?.at(-1);
  const close = endOf(parent) - 1;
  const end = text.slice(0, close).trimEnd().length;
  const label = key === null ? "" : `${JSON.stringify(key)}: `;
  const trailingComma = last && commaAfter(text, last) !== null;
  const oneLine = !text.slice(parent.offset, close).includes("\n");
  let entry = `${last ? " " : ""}${label}${JSON.stringify(value)}`;
  if (!oneLine || (!last && end === parent.offset + 1)) {
    const unit = text.match(/^[ \t]+(?=")/m)?.[0] ?? "  ";
    const outer = indentAt(text, parent.offset);
    const indent =
      last && text.slice(parent.offset, last.offset).includes("\n")
        ? indentAt(text, last.offset)
        : outer + unit;
    entry = `\n${label}${JSON.stringify(value, null, unit)}`.replaceAll("\n", lineEnding(text) + indent);
    if (oneLine) entry += lineEnding(text) + outer;
  }
  const added = splice(text, end, end, trailingComma ? `${entry},` : entry);
  return last && !trailingComma ? splice(added, endOf(last), endOf(last), ",") : added;
}

/** Removes an item of an array, or the property that has this value. */
export function remove(text: string, value: Node): string {
  const entry = value.parent?.type === "property" ? value.parent : value;
  const parent = entry.parent as Node;
  const siblings = parent.children as Node[];
  const previous = siblings[siblings.indexOf(entry) - 1];
  const comma = commaAfter(text, entry) ?? (previous ? commaAfter(text, previous) : null);
  const blanked = comma === null ? text : splice(text, comma, comma + 1, "\0");
  const before = blanked.slice(0, entry.offset).trimEnd();
  const after = blanked.slice(endOf(entry));
  if (before.length === parent.offset + 1 && /^\s*[\]}]/.test(after)) return before + after.trimStart();
  // What follows on the entry's own line must not end up in a comment on the line above.
  const closesCompactly =
    /^\0?[ \t]*[\]}]/.test(after) && !/\/\/.*$/.test(before.replace(/"(\\.|[^"\\])*"/g, ""));
  const joinsLines =
    blanked.slice(before.length, entry.offset).includes("\n") &&
    !/^\0?[ \t]*\r?\n/.test(after) &&
    !closesCompactly;
  return ((joinsLines ? blanked.slice(0, entry.offset) : before) + after).replace("\0", "");
}

function commaAfter(text: string, node: Node): number | null {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : null;
}

function indentAt(text: string, offset: number): string {
  return text.slice(text.lastIndexOf("\n", offset) + 1, offset).match(/^[ \t]*/)?.[0] ?? "";
}
