/** A function that hides these values wherever they appear in a text. */
export function redactorOf(values: Iterable<string>): (text: string) => string {
  const secrets = [...new Set(values)].sort((a, b) => b.length - a.length);
  return (text) => secrets.reduce((hidden, secret) => hidden.replaceAll(secret, "[redacted]"), text);
}
