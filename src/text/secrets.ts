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

// Only shapes that an issuer defines. A guess such as `password = "…"` would hide ordinary code from review.
const SECRET_TEXT = new RegExp(
  [
    "-----(BEGIN|END) [A-Z ]*PRIVATE KEY",
    String.raw`\b(AKIA|ASIA)[0-9A-Z]{16}\b`,
    String.raw`\b(gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{40}|glpat-[\w-]{20}|npm_[A-Za-z0-9]{36})`,
    String.raw`\b(sk-(ant|proj|svcacct)-[\w-]{24}|(sk|xai)-[A-Za-z0-9]{32}|[sr]k_live_[A-Za-z0-9]{16})`,
    String.raw`\b(xox[abprs]-\d{6}[\w-]{10}|AIza[\w-]{35})`,
  ].join("|"),
);

export function isSecretName(path: string): boolean {
  return SECRET_NAME.test(path) && !TEMPLATE_NAME.test(path);
}

export function holdsKnownKey(text: string): boolean {
  return SECRET_TEXT.test(text);
}

/** A function that hides these values wherever they appear in a text. */
export function redactorOf(values: Iterable<string>): (text: string) => string {
  const secrets = [...new Set(values)].sort((a, b) => b.length - a.length);
  return (text) => secrets.reduce((hidden, secret) => hidden.replaceAll(secret, "[redacted]"), text);
}
