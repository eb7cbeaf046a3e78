// JSON as models write it: among prose, and with their usual slips.

/** The source of each outermost `{"…` object in the text, and null for one that never closes. */
export function* outerObjects(text: string): Generator<string | null> {
  const opening = /\{\s*("|$)/g;
  for (let start = opening.exec(text); start; start = opening.exec(text)) {
    const end = closingBrace(text, start.index);
    if (end === -1) return yield null;
    yield text.slice(start.index, end + 1);
    opening.lastIndex = end + 1;
  }
}

/** Every object that can be read, at any depth, even where the one around it cannot. */
export function* readableObjects(text: string): Generator<Record<string, unknown>> {
  for (const { index } of text.matchAll(/\{\s*"/g)) {
    try {
      yield parseLoosely(text.slice(index, closingBrace(text, index) + 1)) as Record<string, unknown>;
    } catch {}
  }
}

/** Allows a trailing comma, and a line break or tab inside a string. */
export function parseLoosely(source: string): unknown {
  const escaped = (text: string): string =>
    text.replace(/[\n\r\t]/g, (raw) => JSON.stringify(raw).slice(1, -1));
  return JSON.parse(
    source.replace(/"(?:[^"\\]|\\.)*"|,(?=\s*[}\]])/gs, (found) => (found === "," ? "" : escaped(found))),
  );
}

function closingBrace(source: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let at = start; at < source.length; at++) {
    const character = source[at];
    if (inString && character === "\\") at++;
    else if (character === '"') inString = !inString;
    else if (!inString && character === "{") depth++;
    else if (!inString && character === "}" && --depth === 0) return at;
  }
  return -1;
}
