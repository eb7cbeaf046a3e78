// A proof gets the checkout's data and secrets, and the agent is sent its output. Only values that are secret
// by their name or their shape are hidden: hiding `true`, `3000` or `localhost` would garble the failure.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { parseEnv } from "node:util";
import { type Bytes, encode, fromLatin1, toBuffer } from "../git/bytes.ts";
import { childEnv } from "../process/child-env.ts";
import { isSecretName, redactorOf } from "../text/secrets.ts";

/** Credentials are small. Anything larger is data. */
const MAX_FILE_BYTES = 256 * 1024;
/** How many of a folder's entries, and of the files with no telling name, are read, so that a data set costs no time. */
const MAX_ENTRIES = 500;

const SHORTEST_PART = 5;

export const DOTENV_FILE = /^(\.env(rc|[._-].*)?|.+\.env|\.dev\.vars|\.flaskenv)$/i;
const SETTINGS_FILE =
  /\.(json|ya?ml|toml|ini|cfg|conf|properties|tfvars|xml|py|php|rb|[cm]?[jt]s|sh)$|^\.\w+rc$/i;
const KEY_FILE = /secret|credential|tokens?\b|passw|api.?key/i;

const SECRET_NAME =
  /secret|passw|passphrase|credential|token|bearer|(api|access|private|license)key|(^|_)(key|pass|pwd?|auth|salt|pepper|dsn|pat|pin|cookie|signature|webhook)s?(_|$)/;
/** Such a name tells about a secret, and holds none. */
const ABOUT_A_SECRET =
  /^(old)?pwd$|_(file|path|dir|sock|name|type|header|ttl|length|user|username|host|url|uri|provider)$/;
const PLACEHOLDER =
  /^(true|false|null|none|undefined|enabled|disabled|required|optional|default|localhost|127\.0\.0\.1|test(ing)?|development|production|staging|example|secret|password|postgres(ql)?|mysql|redis|admin|root|token|\$\{?\w+\}?)$/i;

const ASSIGNMENT =
  /(?<![\w.-])([\w.-]+)["']?\]?[ \t]*(?:=>|[:=])[ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s"'{[].*))/g;
const URL_PASSWORD = /[a-z]:\/\/[^\s:/]*:(?!\d+[/#?])([^\s"']+)@/gi;
const URL_PARAMETER = /[?&;]([\w-]+)=([^\s&;"']+)/g;
const NETRC_PASSWORD = /(?:^|\s)password[ \t]+([^\s=:]\S*)/g;

/** A function that hides the secrets of the copy's `proofOnly` paths, and of the variables, in a text. */
export function secretHider(copy: string, proofOnly: string[]): (text: string) => string {
  const inVariables = Object.entries(childEnv()).flatMap(([name, value]) => secretsOf(name, value));
  const files = proofOnly.flatMap((path) => filesAt(copy, path)).sort((a, b) => a.length - b.length);
  const settings = files.filter((path) => SETTINGS_FILE.test(basename(path))).slice(0, MAX_ENTRIES);
  const inFiles = [...new Set([...files.filter(holdsKeys), ...settings])].flatMap((path) =>
    secretsIn(copy, path),
  );
  const secrets = [...inVariables, ...inFiles]
    // Output is hidden line by line, and a key may be printed with its line breaks or with `\n`.
    .flatMap((secret) => secret.split(/\r?\n|\\n/))
    .map((secret) => secret.trim())
    .filter(isDistinctive);
  const hideWhole = redactorOf(secrets.flatMap(spellings));
  return (text) => hideShortened(hideWhole(text), secrets);
}

/** Test runners shorten a long value, and keep its start and its end. */
function hideShortened(text: string, secrets: string[]): string {
  const hidePart = (word: string, isStart: boolean): string => {
    for (let cut = 0; cut <= word.length - SHORTEST_PART; cut++) {
      const part = isStart ? word.slice(cut) : word.slice(0, word.length - cut);
      if (secrets.some((secret) => (isStart ? secret.startsWith(part) : secret.endsWith(part))))
        return isStart ? `${word.slice(0, cut)}[redacted]` : `[redacted]${word.slice(part.length)}`;
    }
    return word;
  };
  return text.replace(
    /([\w+/=-]{0,200})(\.{3}|…|\[\d+ chars\])([\w+/=-]{0,200})/g,
    (_, start: string, gap: string, end: string) => hidePart(start, true) + gap + hidePart(end, false),
  );
}

/** Whether code gives a literal value to a secret's name, or holds an address with a password. */
export function assignsSecret(code: string): boolean {
  const isValue = (value: string): boolean =>
    isDistinctive(value) && (!/^[A-Za-z_. ]*$/.test(value) || /^[a-z]+$/.test(value));
  return [...code.matchAll(ASSIGNMENT)].some(([, name = "", double, single]) =>
    secretsOf(name, double ?? single ?? "").some(isValue),
  );
}

/** The secrets among the values of a `.env` file. */
export function dotenvSecrets(text: string): string[] {
  return Object.entries(parseEnv(text))
    .flatMap(([name, value = ""]) => (looksRandom(value) ? [value] : secretsOf(name, value)))
    .flatMap((secret) => secret.split(/\r?\n/))
    .filter(isDistinctive);
}

export function isSecretSetting(name: string, value: string): boolean {
  return namesSecret(name) && secretsOf(name, value).some(isDistinctive);
}

function filesAt(copy: string, top: string): string[] {
  const files: string[] = [];
  const paths = [top];
  for (const path of paths) {
    try {
      const stats = statSync(join(copy, path));
      if (stats.isFile() && stats.size <= MAX_FILE_BYTES) files.push(path);
      if (!stats.isDirectory() || paths.length >= MAX_ENTRIES) continue;
      const names = readdirSync(join(copy, path)).slice(0, MAX_ENTRIES);
      paths.push(...names.map((name) => join(path, name)));
    } catch {
      // What cannot be read here, the proof cannot print.
    }
  }
  return files;
}

function holdsKeys(path: string): boolean {
  return isSecretName(path) || DOTENV_FILE.test(basename(path)) || KEY_FILE.test(basename(path));
}

function secretsIn(copy: string, path: string): string[] {
  const isDotenv = DOTENV_FILE.test(basename(path));
  const isKey = !isDotenv && holdsKeys(path);
  const text = readSmallText(join(copy, path));
  const assigned = [...text.matchAll(ASSIGNMENT)].map(([, name = "", double, single, bare = ""]) => [
    name,
    double?.replace(/\\(["\\/])/g, "$1") ?? single ?? bare.replace(/\s+#.*|[,;]\s*$/, ""),
  ]);
  const pairs = isDotenv ? [...assigned, ...Object.entries(parseEnv(text))] : assigned;
  const found = pairs.flatMap(([name = "", value = ""]) =>
    (isDotenv || isKey) && looksRandom(value) ? [value, ...secretsOf(name, value)] : secretsOf(name, value),
  );
  if (!isKey && !text.includes("PRIVATE KEY-----")) return found;
  const words = text.trim().split(/\s+/);
  return [
    ...found,
    ...(words.length === 1 ? words : words.filter(looksRandom)),
    ...captures(text, URL_PASSWORD),
    ...captures(text, NETRC_PASSWORD),
    ...(path.endsWith("pgpass") ? captures(text, /:([^:\n]+)$/gm) : []),
  ];
}

/** Windows tools save scripts so, and git takes them for binary. */
export function fromUtf16(content: Bytes): Bytes {
  const encoding = content.startsWith("\xff\xfe") ? "utf-16le" : content.startsWith("\xfe\xff") && "utf-16be";
  return encoding && content.includes("\0")
    ? encode(new TextDecoder(encoding as "utf-16").decode(toBuffer(content)))
    : content;
}

/** Empty for a file that is unreadable or not text. */
export function readSmallText(path: string): string {
  try {
    const text = new TextDecoder().decode(toBuffer(fromUtf16(fromLatin1(readFileSync(path, "latin1")))));
    return text.includes("\0") ? "" : text.replaceAll("\r\n", "\n");
  } catch {
    return "";
  }
}

function secretsOf(name: string, value: string): string[] {
  const inUrl = [
    ...captures(value, URL_PASSWORD),
    ...[...value.matchAll(URL_PARAMETER)].flatMap(([, key = "", given = ""]) =>
      namesSecret(key) ? given : [],
    ),
    // A webhook's or a DSN's secret is one part of its address.
    ...(/^https?:\/\//.test(value) ? value.split(/[/@?&=:]/).filter(looksRandom) : []),
  ];
  const isPath = /^[~.]*\/[\w./-]*$/.test(value) && !looksRandom(value);
  return namesSecret(name) && !isPath ? [value, ...inUrl] : inUrl;
}

function namesSecret(name: string): boolean {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[.-]/g, "_").toLowerCase();
  return SECRET_NAME.test(words) && !ABOUT_A_SECRET.test(words) && !words.startsWith("git_config_key");
}

/** A long run of letters and digits, as keys are made of and names are not. */
function looksRandom(value: string): boolean {
  const runs = /^[\w+/=.-]{16,}$/.test(value) ? value.split(/[_/.-]/) : [];
  return runs.some((run) => run.length >= 12 && (run.match(/\d\D|\D\d|[a-z][A-Z]/g)?.length ?? 0) >= 4);
}

/** Whether the value is unlikely to turn up in ordinary output. */
function isDistinctive(value: string): boolean {
  if (PLACEHOLDER.test(value) || value.startsWith("-----")) return false;
  return value.length >= (/^([a-z]+|\d+)$/i.test(value) ? 8 : 6);
}

/** As it is, and as a URL or JSON holds it. */
function spellings(secret: string): string[] {
  const decoded = new URLSearchParams(`=${secret.replace(/[+&]/g, encodeURIComponent)}`).get("") ?? secret;
  const others = [decoded, encodeURIComponent(secret.toWellFormed()), JSON.stringify(secret).slice(1, -1)];
  return [secret, ...others.filter(isDistinctive)];
}

function captures(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map(([, found = ""]) => found);
}
