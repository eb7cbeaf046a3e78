// A `.env` file under another name, and its lines in any other file.
import { basename, dirname } from "node:path";
import { redacted } from "../../text/secrets.ts";
import { isSecretSetting } from "../../workspace/hide-secrets.ts";

const MARK = String.raw`[._ -]+(bak|bk|backup|copy|old|orig|saved?|te?mp|local|dev(elopment)?|prod(uction)?|stag(e|ing)|txt|\d+|\(\d+\))`;
/** Only for files: folders with such names hold packages. A bare `env`, like `env.ts`, is mostly code. */
const RENAMED = new RegExp(
  `^([._]?dot[_-]?env(${MARK})*|[._]?env(${MARK})+|_env|(old|backup)[_-]env)~?$`,
  "i",
);

const START = String.raw`^((?:[ \t]*(?:[#+>-]|(?:export|ENV|ARG)(?=[ \t]))){0,3}[ \t]*)([A-Za-z_][\w.]*)([ \t]*=[ \t]*|:[ \t]+)`;
/** A value that ends its line, or one word before a command. */
const VALUES = [
  String.raw`(["']?)([^\r\n"'\x60]{6,500}?)\4(?=(?:[ \t]+#.*|[ \t]*)\r?$)`,
  String.raw`(?<=[A-Z]=)(["']?)([^\s;&"'\x60]{6,500})\4(?=[ \t;&])`,
].map((value) => new RegExp(START + value, "gm"));
const EXPANSION = /^\$|\$[({]|\$[A-Z_]{3}|\{\{/;
const EXPRESSION = /[\s()[\]{}<>|]|[,;\\]$|^[A-Za-z_]\w*(\.[A-Za-z_]+)+$|^[A-Z]+(_[A-Z]+)+$/;

export function isRenamedDotenv(path: string): boolean {
  return RENAMED.test(basename(path)) && !/^(bin|exe)$/.test(basename(dirname(path)));
}

/** Hides the value in a line such as `DB_PASSWORD=…`, if it is a literal. Whatever computes one is code to review. */
export function hideDotenvValues(text: string): string {
  return VALUES.reduce((hidden, pattern) => hidden.replace(pattern, hideValue), text);
}

function hideValue(
  line: string,
  ...[start = "", key = "", sign = "", quote = "", value = ""]: string[]
): string {
  const isLiteral =
    (quote === "'" || !EXPANSION.test(value)) &&
    (quote ? !/\s/.test(value) || /^[\w ]+$/.test(value) : !EXPRESSION.test(value));
  const isUpper = key === key.toUpperCase();
  // With spaces or in lower case, it is as likely to be a program's constant or variable; with a colon, its type.
  const isSetting = sign.startsWith(":")
    ? (isUpper ? /\d/ : /\d{4}/).test(value)
    : (sign === "=" && isUpper) || /\d[A-Za-z]|[A-Za-z]\d\d/.test(value);
  return isLiteral && isSetting && isSecretSetting(key, value)
    ? `${start}${key}${sign}${quote}${redacted(value)}${quote}`
    : line;
}
