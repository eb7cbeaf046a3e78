import { expect, setDefaultTimeout, test } from "bun:test";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { cursorReader } from "../../src/agents/cursor/reader.ts";
import { readOutput } from "../../src/agents/read-output.ts";
import type { TurnEvent } from "../../src/agents/types.ts";
import { identify } from "../../src/process/identity.ts";
import { LINE_LIMIT_BYTES } from "../../src/text/split-lines.ts";
import { bench, digest } from "./bench.ts";

setDefaultTimeout(60_000);

const saying = (text: string) => JSON.stringify({ type: "assistant", message: { content: [{ text }] } });
const RESULT = JSON.stringify({ type: "result", subtype: "success", is_error: false });
const FINISH = `echo '${saying("Done.")}'; echo '${RESULT}'`;
const repeated = (bytes: number) => `head -c ${bytes} /dev/zero | tr '\\0' x`;

/** A bench whose Cursor is a shell script. */
function misbehaving(script: string) {
  const t = bench("cursor");
  t.write("bin/cursor-agent", `#!/bin/sh\n${script}\n`, 0o755);
  const survivors = async () =>
    `${await t.read("project/pids")}`
      .trim()
      .split("\n")
      .map((pid) => identify(Number(pid)));
  return { ...t, survivors };
}

test.each([
  ["a banner", "echo 'Update available!'; echo; echo '[1, 2]'; echo null"],
  ["terminal escapes before an event", "printf '\\033[2K\\r\\033]0;title\\007'"],
  ["a cut line", `echo '{"type":"result","subtype":"succ'`],
  ["invalid UTF-8", "printf '\\377\\376\\303\\n'"],
  [
    "unknown and misshapen events",
    `echo '{"type":"constructor"}'; echo '{"type":"tool_call","call_id":7}'; echo '{"type":"result"}'; echo '{}'`,
  ],
  ["a flood on stderr", `${repeated(30_000_000)} | fold -w 200 >&2`],
])("%s changes nothing", async (_name, noise) => {
  using t = misbehaving(`${noise}\n${FINISH}`);
  expect(await t.run()).toMatchObject({ failure: null, answer: "Done.", events: [{ type: "message" }] });
});

test("a 50 MB line is read, and one over the limit is skipped with a warning", async () => {
  const [open, close] = saying("|").split("|");
  const line = (bytes: number) => `printf '${open}'; ${repeated(bytes)}; echo '${close}'`;
  using t = misbehaving(`${line(50_000_000)}; ${line(LINE_LIMIT_BYTES)}; ${FINISH}`);
  const { failure, messages, warnings } = await t.run();
  expect(failure).toBeNull();
  expect(messages.map((message) => message.length)).toEqual([50_000_000, 5]);
  expect(warnings).toEqual([expect.stringContaining("over 64 MB")]);
});

test("a full transcript stops growing, and the result is still read", async () => {
  using t = misbehaving(`${repeated(2_000_000)} | fold -w 200; echo; ${FINISH}`);
  const transcript = join(t.dir, "transcript");
  Bun.spawnSync(["dd", "if=/dev/null", `of=${transcript}`, "bs=1048576", "seek=256"]);
  expect(await t.run()).toMatchObject({
    failure: null,
    answer: "Done.",
    warnings: [expect.stringContaining("256 MB")],
  });
  expect(statSync(transcript).size).toBeLessThan(256 * 2 ** 20 + 1_500_000);
});

test.each([
  ["exit 0 with no result", `echo '${saying("All done!")}'`, "no_result"],
  ["a result cut short", `printf '${RESULT.slice(0, -1)}'`, "no_result"],
  ["a result followed by exit 1", `${FINISH}; exit 1`, "crash"],
  ["a result followed by a kill", `${FINISH}; kill -9 $$`, "crash"],
  ["a cut event that quotes an error", `printf '{"text":"Authentication required'; exit 1`, "crash"],
  [
    "a result that is an error",
    `echo '{"type":"result","subtype":"success","is_error":true}'`,
    "agent_error",
  ],
  ["a flag that has gone", `echo "error: unknown option '--trust'" >&2; exit 1`, "cli_version"],
  ["an untrusted folder", "echo '⚠ Workspace Trust Required' >&2; exit 1", "trust"],
  [
    "a team's policy",
    "echo 'Your team administrator has disabled headless Cursor CLI usage' >&2; exit 1",
    "policy",
  ],
])("%s is not a success", async (_name, script, code) => {
  using t = misbehaving(script);
  // More than a pipe holds, and never read.
  expect((await t.run({ prompt: "x".repeat(1_000_000) })).failure?.code).toBe(code);
});

test("a call that never completes still finishes", async () => {
  const started = {
    type: "tool_call",
    subtype: "started",
    call_id: "1",
    tool_call: { shellToolCall: { args: { command: "make" } } },
  };
  using t = misbehaving(`echo '${JSON.stringify(started)}'`);
  expect((await t.run()).tools).toEqual(["shell make: error"]);
});

test("the closing event ends a turn whose process stays and ignores SIGTERM", async () => {
  using t = misbehaving(`trap '' TERM; echo $$ > pids; ${FINISH}; exec sleep 600`);
  expect(await t.run()).toMatchObject({ failure: null, answer: "Done." });
  expect(await t.survivors()).toEqual([null]);
});

test("children that hold stdout are stopped, in whatever session or environment", async () => {
  const ownSession = `perl -MPOSIX -e 'setsid; open F, ">ready"; sleep 600' & echo $! >> pids`;
  using t = misbehaving(
    `${ownSession}; env -i sleep 600 & echo $! >> pids; until [ -e ready ]; do sleep 0.01; done; ${FINISH}`,
  );
  expect((await t.run()).failure).toBeNull();
  expect(await t.survivors()).toEqual([null, null]);
});

test("a child that cannot be traced cannot hold the turn open either", async () => {
  using t = misbehaving(
    `env -i perl -MPOSIX -e 'setsid; open F, ">ready"; sleep 600' & echo $! > pids; until [ -e ready ]; do sleep 0.01; done; ${FINISH}`,
  );
  expect((await t.run()).answer).toBe("Done.");
  process.kill(Number(await t.read("project/pids")), "SIGKILL");
});

test("an abort stops a silent agent and its children before the turn resolves", async () => {
  using t = misbehaving(
    `trap '' TERM; sleep 600 & echo $! > pids; echo $$ >> pids; echo '${saying("Working")}'; wait`,
  );
  const stop = new AbortController();
  const result = await t.run({}, { signal: stop.signal, onEvent: () => stop.abort() });
  expect(result).toMatchObject({ failure: { code: "aborted" }, retryable: false });
  expect(await t.survivors()).toEqual([null, null]);
});

test("nothing starts after an abort, without its program, or with broken settings", async () => {
  using t = misbehaving("touch started");
  expect((await t.run({}, { signal: AbortSignal.abort() })).failure?.code).toBe("aborted");
  expect((await t.run({ cli: join(t.dir, "gone") })).failure?.code).toBe("cli_missing");
  expect((await t.run({ session: "--force" })).failure?.code).toBe("session_lost");
  t.write("home/.cursor/cli-config.json", '{"permissions": {"deny": [');
  expect((await t.run()).failure?.code).toBe("agent_config");
  expect(existsSync(join(t.root, "started"))).toBe(false);
});

test("an agent that answers a resume with a new session has lost it", async () => {
  using t = bench("codex");
  t.write(
    "bin/codex",
    `#!/bin/sh\necho '{"type":"thread.started","thread_id":"new"}'; exec sleep 600\n`,
    0o755,
  );
  expect(await t.run({ session: "old" })).toMatchObject({ failure: { code: "session_lost" }, session: null });
});

test("any chunking of a stream gives the same events, split characters and keys included", () => {
  const key = "key_0123456789";
  function read(chunks: Uint8Array[]): TurnEvent[] {
    const events: TurnEvent[] = [];
    const emit = (event: TurnEvent) => events.push(event);
    using output = readOutput(cursorReader({ access: { level: "default" } }, emit), {
      transcript: "/dev/null",
      emit,
      env: { CURSOR_API_KEY: key },
    });
    for (const chunk of chunks) output.stdout.push(chunk);
    output.end();
    return events;
  }
  const part = fc.record({
    text: fc.string({ unit: "grapheme" }),
    noise: fc.uint8Array(),
    end: fc.constantFrom("\n", "\r\n"),
  });
  const sizes = fc.array(fc.integer({ min: 1, max: 150 }), { minLength: 1 });
  fc.assert(
    fc.property(fc.array(part), sizes, (parts, steps) => {
      const stream = Buffer.concat(
        parts.flatMap(({ text, noise, end }) => [noise, Buffer.from(end + saying(text + key) + end)]),
      );
      const chunks: Uint8Array[] = [];
      for (let at = 0; at < stream.length; at += chunks.at(-1)?.length ?? 0) {
        chunks.push(stream.subarray(at, at + (steps[chunks.length % steps.length] ?? 1)));
      }
      expect(read(chunks)).toEqual(read([stream]));
      expect(digest(read(chunks)).messages).toEqual(parts.map(({ text }) => `${text}[redacted]`));
    }),
    { seed: 20270102, numRuns: 300 },
  );
});
