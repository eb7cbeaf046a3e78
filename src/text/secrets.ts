const SECRET_NAME = new RegExp(
  `(^|/)(${[
    String.raw`\.env(rc|[._-][^/]*)?|[^/]+\.env|\.dev\.vars`,
    String.raw`[._]netrc|\.(npmrc|pypirc|pgpass|htpasswd|git-credentials)`,
    "id_(rsa|dsa|ecdsa|ed25519)(_sk)?",
    String.raw`[^/]+\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate(\.backup)?)`,
    String.raw`\.?(credentials|secrets?)(\.[\w-]+)?\.(json|ya?ml|toml|ini|txt|properties)|\.?(credentials|secrets)`,
    String.raw`(client_secret|service[-_]account)[^/]*\.json|kubeconfig`,
    String.raw`\.(ssh|aws|gnupg|kube|secrets)/.*|\.docker/config\.json`,
  ].join("|")})$`,
  "i",
);
const TEMPLATE_NAME = /\.(example|sample|template|dist)$/i;
/** What editors, file managers and people add to the name of a copy. The first group is what stays. */
const COPY_MARKS = [
  /^#(.+)#$/,
  /^(.+?)(?:\.~\d+)?~$/,
  /^\.(.+)\.(?:sw[a-p]|un)$/,
  /^(.+)[._-](?:bak|bk|backup|copy|old|orig|rej|save|sw[a-p]|te?mp|\d[\d_-]*)$/i,
  /^(?:copy of |\._)(.+)$/i,
  /^(.+?)(?: -)? (?:copy|\d+|\([^()]*\))(?=(?:\.\w+)*$)/i,
];

// Only shapes that an issuer defines. A guess such as `password = "…"` would hide ordinary code from review.
const TOKEN = new RegExp(
  [
    String.raw`\b(AKIA|ASIA)[0-9A-Z]{16}\b`,
    String.raw`\b(gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,}|glpat-[\w-]{20,}|npm_[A-Za-z0-9]{36,})`,
    String.raw`\b(sk-(ant|proj|svcacct)-[\w-]{24,}|(sk|xai)-[A-Za-z0-9]{32,}|[sr]k_live_[A-Za-z0-9]{16,})`,
    String.raw`\b(xox[abprs]-\d{6}[\w-]{10,}|AIza[\w-]{35,})`,
  ].join("|"),
  "g",
);
/** A literal one only: a template's variable or a stock word is code to review, and a port with a path is none. */
const URL_PASSWORD =
  /(:\/\/[^\s:/"']{0,100}:)(?!(?:password|postgres|secret)@|\d+[/#?])([\w.~%!*+=^&#@-][\w.~%!*+=^&$#?/@-]{5,500})(?=@)/gi;
const KEY_MARKER = /-----(BEGIN|END) [A-Z ]*PRIVATE KEY/;

/** What stands between the lines of a key in source code: quotes, escapes, joins and comment signs. */
const GAP = String.raw`(?:\\+[nr]|[\s"'\x60,.+#*>\\]){1,80}`;
const BASE64 = String.raw`(?:[A-Za-z0-9+/]|\\/)`;
const KEY_START = new RegExp(`(?<=PRIVATE KEY(?: BLOCK)?-----(?:${GAP})?)(?<!\\\\)${BASE64}{12,}=*`, "g");
const KEY_END = new RegExp(`(?<=\\]${GAP})(?<!\\\\)${BASE64}+=*(?=(?:${GAP})?(?:-----END|=\\w{4}\\b))`, "g");
/** Such as a line of a private key, or the secret that goes with an AWS key's id. */
const LONG_RUN = new RegExp(`(?<!\\\\)${BASE64}{40,}=*`, "g");
const ASSIGNED =
  /(?<=(?:secret|passw(?:or)?d|token)\w{0,20}["']?[ \t]{0,40}(?:=>|:=|[:=])[ \t]{0,40}["'])[\w+/=.!@#%^&*-]{8,}(?=["'])/gi;

export function isSecretName(path: string): boolean {
  if (SECRET_NAME.test(path) && !TEMPLATE_NAME.test(path)) return true;
  const name = path.slice(path.lastIndexOf("/") + 1);
  const mark = COPY_MARKS.find((each) => each.test(name));
  return !!mark && isSecretName(path.slice(0, -name.length) + name.replace(mark, "$1"));
}

export function holdsKnownKey(text: string): boolean {
  return text.search(TOKEN) !== -1 || KEY_MARKER.test(text);
}

/**
 * Hides the values alone: well-known kinds of key, passwords in URLs, the `others`, and whatever looks like a secret
 * in a text that holds one. Every line stays, and so does the code around a value.
 * A short hash shows whether a value has changed.
 */
export function hideKeys(text: string, others: string[]): string {
  const isRandom = (run: string): boolean => /[A-Z]/.test(run) && /[a-z]/.test(run) && /[\d+]/.test(run);
  const rest = others
    .reduce((hidden, value) => hidden.replaceAll(value, redacted), text)
    .replace(URL_PASSWORD, (_, start: string, password: string) => start + redacted(password));
  if (rest === text && !holdsKnownKey(text)) return text;
  const hidden = rest
    .replace(TOKEN, redacted)
    .replace(LONG_RUN, (run) => (isRandom(run) ? redacted(run) : run))
    .replace(ASSIGNED, redacted);
  return KEY_MARKER.test(text) ? hidden.replace(KEY_START, redacted).replace(KEY_END, redacted) : hidden;
}

export function redacted(value: string): string {
  return `[redacted ${new Bun.CryptoHasher("sha256").update(value).digest("hex").slice(0, 6)}]`;
}

/** A function that hides these values wherever they appear in a text. */
export function redactorOf(values: Iterable<string>): (text: string) => string {
  const secrets = [...new Set(values)].sort((a, b) => b.length - a.length);
  return (text) => secrets.reduce((hidden, secret) => hidden.replaceAll(secret, "[redacted]"), text);
}
