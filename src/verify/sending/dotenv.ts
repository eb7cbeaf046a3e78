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

const LINE =
  /^([ \t]*(?:(?:#|-|export|ENV)[ \t]*)?)([A-Za-z_][\w.]*)([ \t]*=[ \t]*)(["']?)([^\r\n"'`]{6,500}?)\4(?=(?:[ \t]+#.*|[ \t]*)\r?$)/gm;
const EXPANSION = /^\$|\$[({]|\$[A-Z_]{3}|\{\{/;
const EXPRESSION = /[\s()[\]{}<>|]|[,;\\]$|^[A-Za-z_]\w*(\.[A-Za-z_]+)+$|^[A-Z]+(_[A-Z]+)+$/;

export function isRenamedDotenv(path: string): boolean {
  return RENAMED.test(basename(path)) && !/^(bin|exe)$/.test(basename(dirname(path)));
}

/** Hides the value in a line such as `DB_PASSWORD=…`, if it is a literal. Whatever computes one is code to review. */
export function hideDotenvValues(text: string): string {
  return text.replace(
    LINE,
    (line, start: string, key: string, sign: string, quote: string, value: string) => {
      const isLiteral =
        (quote === "'" || !EXPANSION.test(value)) &&
        (quote ? !/\s/.test(value) || /^[\w ]+$/.test(value) : !EXPRESSION.test(value));
      // With spaces or in lower case, it is as likely to be a program's constant or variable.
      const isSetting = (sign === "=" && key === key.toUpperCase()) || /\d[A-Za-z]|[A-Za-z]\d\d/.test(value);
      return isLiteral && isSetting && isSecretSetting(key, value)
        ? `${start}${key}${sign}${quote}${redacted(value)}${quote}`
        : line;
    },
  );
}
