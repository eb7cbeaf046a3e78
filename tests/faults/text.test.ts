import { expect, test } from "bun:test";
import { sandbox } from "../support/sandbox.ts";

const TRICKY = [
  `say "hi" and 'bye' \\ $(touch ran) \`touch ran\` $HOME`,
  "- fix the list",
  "--allow-all is a flag to document",
  "/clear the cache",
  "@README.md café 🙂👩‍👩‍👧\r\n\tend \n",
  "0123456",
];

test("any text reaches the agent unchanged, in a task and in a resume", async () => {
  await using repo = await sandbox();
  const { id } = await repo.job("--", "--allow-all");
  expect(repo.cursor.calls()[0].prompt).toEndWith("\n--allow-all");
  for (const text of TRICKY) {
    expect(await repo.job(text)).toMatchObject({ state: "done", files: [], access: { level: "default" } });
    expect(repo.cursor.calls().at(-1).prompt).toEndWith(`\n\n${text}`);
    await repo.run("resume", id, text, "--wait");
    expect(repo.cursor.calls().at(-1).prompt).toBe(text);
  }
  expect(repo.has("ran")).toBe(false);
});

test("a 5 MB task arrives whole, and one past the limit is refused", async () => {
  await using repo = await sandbox();
  const task = "é🙂 a line\n".repeat(400_000);
  expect((await repo.job("-", { stdin: task })).state).toBe("done");
  expect(repo.cursor.calls()[0].prompt.endsWith(task)).toBe(true);
  expect(await repo.sh("yes | claudor delegate - 2>&1 || true")).toContain("over the limit of 16 MB");
});

test("a task file may have a BOM and CRLF, and another encoding is named as the cause", async () => {
  await using repo = await sandbox();
  const file = "../my 'tâsk'\n.md";
  repo.write(file, "\ufeffCafé\r\nmenu\r\n");
  await repo.job("--file", file);
  expect(repo.cursor.calls()[0].prompt).toEndWith("\n\nCafé\r\nmenu\r\n");
  for (const bytes of [
    Buffer.from("Café", "latin1"),
    Buffer.from("\ufeffMenu", "utf16le"),
    Buffer.from("Menu", "utf16le"),
  ]) {
    repo.write(file, bytes);
    expect((await repo.run("delegate", "--file", file)).stderr).toContain("is not UTF-8 text");
  }
});

test(".worktreeinclude and git config may have a BOM and CRLF", async () => {
  await using repo = await sandbox({
    files: { ".gitignore": ".env\n", ".worktreeinclude": "\ufeff.env\r\n# é\r\n" },
  });
  repo.write(".env", "key");
  repo.write(`${repo.home}/.gitconfig`, "\ufeff[claudor]\r\n; é\r\n  setup = cp .env made\r\n");
  expect(repo.read(`${(await repo.job("do it")).workspace}/made`)).toBe("key");
});

test("noise in the stream is passed over, and an agent's escapes never reach the terminal", async () => {
  const noise = ["Update available!", "\x1b[2J", '{"type":"assistant","mess', '{"type":"novel"}', "null"];
  const steps = [...noise.map((raw) => ({ raw })), { write: "\x1b[31mname", content: "" }];
  await using repo = await sandbox({
    cursor: [{ steps, answer: "\x1b]0;title\x07\x1b[31mAll\x1b[0m\x08 good" }],
  });
  const { id, answer } = await repo.job("do it");
  expect(answer).toBe("All good");
  for (const command of [["result"], ["status"], ["logs"], ["diff", "--stat"]]) {
    const { stdout } = await repo.run(...command, id, { env: { CI: "1" } });
    expect(stdout).toMatch(/^[\P{Cc}\n]+$/u);
  }
});

test("a result followed by exit 1 is no success, and its work is kept", async () => {
  await using repo = await sandbox({ cursor: [{ steps: [{ write: "a", content: "" }], exit: 1 }] });
  expect(await repo.job("do it", "--apply")).toMatchObject({
    state: "failed",
    applied: false,
    files: [{ path: "a" }],
  });
});

test("a 50 MB line, bad UTF-8 and a flood on stderr do not disturb a job", async () => {
  await using repo = await sandbox();
  const noise = `head -c 50000000 /dev/zero | tr '\\0' x; printf '\\n\\377\\376\\n'; yes warning | head -c 20000000 >&2`;
  await repo.sh(`cat > ../noisy; chmod +x ../noisy`, {
    stdin: `#!/bin/sh\n[ "$1" = --version ] || { ${noise}; }\nexec cursor-agent "$@"\n`,
  });
  expect(await repo.job("do it", "--cli", "../noisy")).toMatchObject({ state: "done", answer: "Done." });
});

test("output is whole in a slow pipe, appended to a file, and quiet when the reader leaves", async () => {
  const answer = "a line of the answer\n".repeat(50_000).trim();
  await using repo = await sandbox({ cursor: [{ steps: [{ write: "big", content: answer }], answer }] });
  const { id } = await repo.job("do it");
  for (const command of ["diff", "result", "result --json", "logs --raw"].map(
    (words) => `claudor ${words} ${id}`,
  )) {
    const whole = await repo.sh(command);
    expect(whole.length).toBeGreaterThan(answer.length);
    const appended = `echo first > ../out; ${command} >> ../out; (echo second; ${command}) > ../two; cat ../out ../two`;
    expect((await repo.sh(appended)) === `first\n${whole}\nsecond\n${whole}`).toBe(true);
    expect((await repo.sh(`${command} | (sleep 0.1; cat)`)) === whole).toBe(true);
    expect(await repo.sh(`exec 3>&1; (${command} 2>&3; echo $? >&3) | head -c 1 > /dev/null`)).toBe("0");
  }
  const both = await repo.sh(
    "(echo first; claudor delegate more; claudor nonsense; echo last) > ../out 2>&1 || true; cat ../out",
  );
  expect(both).toMatch(/^first\nStarted.*\n.*\n\w{6}\nclaudor: .*\nlast$/);
});

test.skipIf(process.platform !== "linux")(
  "output that cannot be saved (to Linux's /dev/full) is a failure",
  async () => {
    await using repo = await sandbox();
    const { id } = await repo.jobRunning("touch a");
    for (const command of ["diff", "result", "result --json"]) {
      const { code, stderr } = await repo.exec(["sh", "-c", `claudor ${command} ${id} > /dev/full`]);
      expect([code, stderr]).toEqual([1, expect.stringMatching(/^claudor: The disk is full.*\n$/)]);
    }
  },
);
