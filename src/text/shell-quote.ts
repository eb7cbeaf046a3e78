/** One shell word, for commands that we suggest or write into a host's settings. */
export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

const PIECE = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\;&|<>()`])/gsy;

/** The text of one shell word, however it is quoted. Null for anything more than a word. */
export function shellUnquote(word: string): string | null {
  const pieces = [...word.matchAll(PIECE)];
  if (pieces.map(([whole]) => whole).join("") !== word) return null;
  return pieces
    .map(
      ([, single, double, escaped, bare]) =>
        single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? bare,
    )
    .join("");
}
