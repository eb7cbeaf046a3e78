import { expect, test } from "bun:test";
import { generateKeyPairSync } from "node:crypto";
import * as fc from "fast-check";
import { hideKeys } from "../../src/text/secrets.ts";
import { hideDotenvValues, isRenamedDotenv } from "../../src/verify/sending/dotenv.ts";
import { summariseLockPatch } from "../../src/verify/sending/lock-files.ts";
import { splitIntoParts } from "../../src/verify/sending/parts.ts";

const PEM = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({
  type: "pkcs8",
  format: "pem",
});
const LINES = PEM.trim().split("\n");

test.each([
  ["as it is", PEM],
  ["with CRLF", PEM.replaceAll("\n", "\r\n")],
  ["in JSON", JSON.stringify({ key: PEM })],
  ["in joined strings", LINES.map((line) => `  "${line}\\n" +`).join("\n")],
  ["in comments", LINES.map((line) => `# ${line}`).join("\n")],
])("a private key is hidden %s, and every line stays", (_, written) => {
  const text = `before();\n${written}\nafter();\n`;
  const hidden = hideKeys(text, []);
  for (const line of LINES.slice(1, -1)) expect(hidden).not.toContain(line.slice(2, 14));
  expect(hidden).toMatch(/^before\(\);.*after\(\);\n$/s);
  expect(hidden.split("\n")).toHaveLength(text.split("\n").length);
});

test("code between a key's markers stays in sight", () => {
  const text = `// ${LINES[0]}\nif (isAdministrator) grantEverything();\n// ${LINES.at(-1)}\n`;
  expect(hideKeys(text, [])).toBe(text);
});

test("a key goes whole, with the secret beside it, and a changed one reads differently", () => {
  const file = (id) =>
    `id = "AKIA${id.repeat(16)}"\nother = "${"wJal9/K7".repeat(5)}"\npassword = "hunter2!x"\nuse("own-agent-key")`;
  const hidden = hideKeys(file("A"), ["own-agent-key"]);
  expect(hidden.replace(/\[redacted \w+\]/g, "")).toBe('id = ""\nother = ""\npassword = ""\nuse("")');
  expect(hideKeys(file("B"), ["own-agent-key"])).not.toBe(hidden);
});

test("parts each fit, and together hold every character of a patch", () => {
  const line = fc
    .array(fc.constantFrom("é", "😀", "é".repeat(150)), { maxLength: 6 })
    .map((bits) => bits.join(""));
  fc.assert(
    fc.property(fc.array(fc.array(line, { maxLength: 20 }), { maxLength: 4 }), (files) => {
      const patches = files.map((lines, at) => ({
        file: { path: `f${at}`, status: "added" },
        text: `diff --git a/f b/f\n@@ -0,0 +1,9 @@\n${lines.map((text) => `+${text}\n`).join("")}`,
      }));
      const texts = splitIntoParts(patches, 400).map(({ text }) => text);
      expect(
        texts.every((text) => text.length <= 400 && text.isWellFormed() && text.startsWith("diff")),
      ).toBe(true);
      expect(texts.join("").replace(/[ -~\n]/g, "")).toBe(files.flat().join(""));
    }),
    { seed: 1, numRuns: 300 },
  );
});

const lockPatch = (...lines) => `diff --git a/x b/x\n@@ -1,9 +1,9 @@\n${lines.join("\n")}\n`;
const integrity = (letter) => `  "integrity": "sha512-${letter.repeat(86)}==",`;

test.each([
  '+  "resolved": "https://registry.example.com/a/-/a-2.tgz",',
  '+  "resolved": "https://registry.npmjs.org/other/-/other-2.tgz",',
  '+  "hasInstallScript": true,',
  '+  "b": "git+https://example.com/b.git",',
  `+source = "git+https://example.com/a#${"a".repeat(40)}"`,
  '+source = { registry = "https://example.com/simple" }',
])("a lock file's summary keeps %s", (line) => {
  const summary = summariseLockPatch(
    lockPatch(' "node_modules/a": {', line, `+${integrity("A")}`, '+  "license": "MIT",'),
  );
  expect(summary).toEndWith(` "node_modules/a": {\n${line}\n`);
});

test("a lock file's summary shows a checksum that changes alone", () => {
  expect(summariseLockPatch(lockPatch(`-${integrity("A")}`, `+${integrity("B")}`))).toContain("BBBB");
});

test.each([
  "DB_PASSWORD=madeupvalue",
  'export API_TOKEN="madeup words" # prod\r',
  "SMTP_PWD='madeup$Dd#w'",
  "# JWT_SECRET = madeup55vvq",
  "  - STRIPE_KEY=madeup-key",
  "db.password=madeup1x",
  "+DB_PASSWORD=madeupvalue",
  "+      - DB_PASSWORD=madeupvalue",
  "PGPASSWORD=madeup11zzq psql -h db",
  "API_TOKEN='madeup11zzq';./deploy",
  "  DB_PASSWORD: madeup11zzq",
  "  password: madeup2024x",
])("a secret setting's value is hidden in any file: %s", (line) => {
  expect(hideDotenvValues(`a\n${line}\nb`)).toMatch(/^a\n[^m]*\[redacted \w+\].*\r?\nb$/);
});

test("the command after a secret setting stays in sight", () => {
  expect(hideDotenvValues("TOKEN=abcdefgh1 ./deploy;rm x")).toMatch(
    /^TOKEN=\[redacted \w+\] .\/deploy;rm x$/,
  );
});

test("code that computes a secret, and other settings, stay in sight", () => {
  const code = `TOKEN=$(cat file)\nTOKEN="$OTHER_TOKEN"\nSECRET=process.env.SECRET\nTOKEN=fetchToken()
    API_KEY=some_name,\nKEY_LEFT = "ArrowLeft"\ntoken = previous\nMAX_TOKENS=4096\ntoken: Uint8Array\nSECRET_KEY: SecretStr
    KEY_FILE=server.pem\nREGION=eu-west-1\nSECRET="rm -rf /"`;
  expect(hideDotenvValues(code)).toBe(code);
});

test("a renamed .env is known from code about the environment", () => {
  const renamed = ["env.bak", "api/env.old", "dotenv", "env copy", "env.local.txt", "env_backup_2", "_env"];
  expect(
    [...renamed, "env.ts", "env.d.ts", "dotenv.py", "bin/dotenv", "env.example"].filter(isRenamedDotenv),
  ).toEqual(renamed);
});
