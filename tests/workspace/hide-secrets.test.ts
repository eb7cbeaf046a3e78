import { expect, test } from "bun:test";
import { secretHider } from "../../src/workspace/hide-secrets.ts";
import { sandbox } from "../support/sandbox.ts";

const KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7made/up+Key";
const FILES = {
  ".env": [
    "\uFEFFAPI_TOKEN=first-made-up",
    "export DB_PASSWORD='with # and space' # a comment",
    'JWT_SECRET="double\\"quoted-1"',
    "SMTP_PASS=bare-value-2 # a comment",
    "DATABASE_URL=postgres://app:p%40ss-word9@localhost:5432/app",
    "ALERTS=https://hooks.example.com/services/a8F3kq9Zx7Lm2Pq5Rt",
    "STRIPE=pk_4eC39HqLyjWDarjtT1zdp7dc",
    'SIGNING_KEY="line-one-of-it\r\nline-two-of-it"',
    "DEBUG=true\r\nPORT=3000\r\nNODE_ENV=test\r\nHOST=localhost\r\nAPP_NAME=inventory-service",
    "POSTGRES_PASSWORD=postgres\r\nUSE_TOKEN=false\r\nKEY_FILE=./certs/server.key\r\nTOKEN_TTL=86400000",
  ].join("\r\n"),
  "config/local.json": '{"db":{"user":"inventory","clientSecret":"json-made-up"},"name":"inventory-service"}',
  "config/secrets.yml": "mail:\n  password: yaml-made-up # old\n  host: localhost\n",
  ".aws/credentials": "[default]\naws_secret_access_key = ini/made+up1\n",
  ".netrc": "machine example.com login me password netrc-made-up\n",
  "config/master.key": "0a1b2c3d4e5f60718293a4b5c6d7e8f9\n",
  "certs/server.pem": `-----BEGIN PRIVATE KEY-----\n${KEY_LINE}\n-----END PRIVATE KEY-----\n`,
  "debug.log": "token: Unexpected identifier\n",
};
const PROOF_ONLY = [".env", "config", ".aws/", ".netrc", "certs/server.pem", "debug.log", "gone"];

test("secrets are hidden, however their file was saved", async () => {
  await using repo = await sandbox({ files: FILES, git: false });
  const hide = secretHider(repo.root, PROOF_ONLY);
  const secrets = [
    ...["first-made-up", "with # and space", 'double"quoted-1', "bare-value-2", "p%40ss-word9", "p@ss-word9"],
    ...["a8F3kq9Zx7Lm2Pq5Rt", "pk_4eC39HqLyjWDarjtT1zdp7dc", "line-one-of-it", "line-two-of-it"],
    ...[
      "json-made-up",
      "yaml-made-up",
      "ini/made+up1",
      "netrc-made-up",
      FILES["config/master.key"].trim(),
      KEY_LINE,
    ],
  ];
  expect(secrets.filter((secret) => hide(`got ${secret}.`) !== "got [redacted].")).toEqual([]);
});

test("ordinary output stays as it is", async () => {
  await using repo = await sandbox({ files: FILES, git: false });
  const output = `test inventory-service: expected true, got false at postgres://localhost:3000 after 86400000 ms
    ./certs/server.key: Unexpected identifier in ${process.cwd()}`;
  expect(secretHider(repo.root, PROOF_ONLY)(output)).toBe(output);
});

test("secret variables are hidden too", () => {
  const added = {
    NPM_TOKEN: "variable-made-up",
    REDIS_URL: "redis://:url-made-up@cache",
    GIT_AUTHOR_NAME: "Ada Lovelace",
  };
  Object.assign(process.env, added);
  const hide = secretHider("/nowhere", []);
  for (const name of Object.keys(added)) delete process.env[name];
  expect(hide(Object.values(added).join(" "))).toBe("[redacted] redis://:[redacted]@cache Ada Lovelace");
});
