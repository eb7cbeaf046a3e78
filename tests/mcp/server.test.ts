import { expect, test } from "bun:test";
import { eventually, sandbox } from "../support/sandbox.ts";
import { connect } from "./connect.ts";

const writes = (content = "hi\n") => ({ steps: [{ write: "new.txt", content }], answer: "Wrote it." });

const anyValue = (schema) => schema.enum?.[0] ?? (schema.type === "array" ? [] : "x");

test("the tool list is small, and says which tools only read", async () => {
  await using repo = await sandbox();
  await using mcp = await connect(repo);
  const { tools } = await mcp.client.listTools();
  expect(JSON.stringify(tools).length).toBeLessThan(7600);
  const reading = tools.filter(({ annotations }) => annotations?.readOnlyHint).map(({ name }) => name);
  expect(reading).toEqual(["status", "wait", "result", "logs", "diff", "route"]);
  for (const { name, inputSchema } of tools) {
    expect(inputSchema.required).toContain("project");
    // The list does not say that other arguments are refused.
    const needed = inputSchema.required.map((key) => [key, anyValue(inputSchema.properties[key])]);
    const { text } = await mcp.call(name, { ...Object.fromEntries(needed), made_up: 1 });
    expect(text).toContain("has no option made_up");
  }
});

test("a task goes from delegate to apply and undo, byte for byte", async () => {
  await using repo = await sandbox();
  const gate = repo.gate();
  repo.cursor.script([{ ...writes(), steps: [...gate.steps, ...writes().steps] }]);
  await using mcp = await connect(repo);
  const task = "Keep `a` != \"$(b)\" and 'c'\n```\n--force\n```";
  const { id, text } = await mcp.call("delegate", { task });
  expect(text).toContain("No notice will arrive");
  await gate.reached();
  expect(repo.cursor.calls()[0].prompt).toContain(task);
  for (const _ of [1, 2]) expect((await mcp.call("wait", { id, seconds: 0.05 })).text).toContain("running");
  expect((await mcp.call("status")).text).toContain(id);

  gate.open();
  expect((await mcp.call("wait", { id, seconds: 1e9 })).text).toContain("Wrote it.");
  expect((await mcp.call("result", { id })).text).toContain("A new.txt");
  expect((await mcp.call("diff", { id })).text).toContain("+hi");
  await mcp.call("apply", { id, instead: "check" });
  expect(repo.has("new.txt")).toBe(false);
  await mcp.call("apply", { id });
  expect(repo.read("new.txt")).toBe("hi\n");
  await mcp.call("apply", { id, instead: "undo" });
  expect(repo.has("new.txt")).toBe(false);
  expect((await mcp.call("resume", { id, text: "more", wait: true })).text).toContain("Done.");
  expect(repo.cursor.calls()[1].resumed).toBe(true);
});

test("several jobs are discarded in one call", async () => {
  await using repo = await sandbox();
  const ids = [(await repo.jobRunning("echo > a")).id, (await repo.jobRunning("echo > b")).id];
  await using mcp = await connect(repo);
  await mcp.call("apply", { id: ids.join(" "), instead: "discard" });
  for (const id of ids) expect((await repo.json("status", id)).discarded).toBe(true);
});

test("commands, wider access and unknown options are refused, and start nothing", async () => {
  await using repo = await sandbox();
  await using mcp = await connect(repo);
  for (const [input, said] of [
    [{ proof: "touch x" }, "proof must be given as boolean"],
    [{ proof: true }, "claudor config proof"],
    [{ setup: "touch x" }, "no option setup"],
    [{ cli: "/bin/true" }, "no option cli"],
    [{ allow_all: true }, "no option allow_all"],
    [{ model: "--force" }, "not a model id"],
    [{ effort: "high" }, "Cursor has no --effort"],
    [{ project: "." }, "not an absolute path"],
    [{ project: undefined }, "project must be given"],
    [{ project: repo.path("missing") }, "does not exist"],
  ] as const) {
    expect(await mcp.call("delegate", { task: "t", ...input })).toMatchObject({
      isError: true,
      text: expect.stringContaining(said),
    });
  }
  expect(await repo.json("status", "--all")).toEqual([]);
});

test("proof and access come from the user's settings", async () => {
  await using repo = await sandbox({ cursor: [{ ...writes(), repeat: true }] });
  await repo.run("config", "proof", "test -f new.txt");
  await using mcp = await connect(repo);
  expect((await mcp.call("delegate", { task: "t", proof: false, wait: true })).text).not.toContain("Proof");
  const proved = await mcp.call("delegate", { task: "t", proof: true, apply: true, wait: true });
  expect(proved.text).toContain("Proof passed: test -f new.txt");
  expect(repo.has("new.txt")).toBe(true);

  await repo.run("config", "access", "read-only");
  const { id } = await mcp.call("delegate", { task: "t", read_only: false });
  expect((await repo.json("status", id)).access.level).toBe("read-only");
});

test("cancelling a call cancels the job that it started, and only that", async () => {
  await using repo = await sandbox();
  const [own, other] = [repo.gate(), repo.gate()];
  repo.cursor.script([
    { when: "first", steps: other.steps },
    { when: "second", steps: own.steps },
  ]);
  await using mcp = await connect(repo);
  const { id } = await mcp.call("delegate", { task: "first" });
  const stop = new AbortController();
  const calls = Promise.allSettled([
    mcp.call("wait", { id }, stop.signal),
    mcp.call("delegate", { task: "second", wait: true }, stop.signal),
  ]);
  await Promise.all([own.reached(), other.reached()]);
  stop.abort();
  await calls;
  await eventually(async () => (await repo.json("status")).some((job) => job.state === "cancelled"));
  expect((await repo.json("status", id)).state).toBe("running");
  expect((await mcp.call("cancel", { id })).text).toContain(`Cancelled ${id}`);
});

// The client gives up after 60 seconds, as Cursor does.
test("calls that wait answer before the host's limit, and their jobs go on", async () => {
  await using repo = await sandbox();
  const gate = repo.gate();
  repo.cursor.script([{ steps: gate.steps, answer: "At last.", repeat: true }]);
  await using mcp = await connect(repo);
  const { id } = await mcp.call("delegate", { task: "t" });
  const replies = await Promise.all([
    mcp.call("wait", { id }),
    mcp.call("wait", { id, seconds: 1e300 }),
    mcp.call("delegate", { task: "t", wait: true }),
    mcp.call("ask", { question: "q" }),
  ]);
  expect(replies.map(({ isError }) => isError)).toEqual([false, false, false, false]);
  gate.open();
  for (const { id } of replies) expect((await mcp.call("wait", { id })).text).toContain("At last.");
}, 120_000);

test("a job outlives a host that exits during the call", async () => {
  await using repo = await sandbox();
  const gate = repo.gate();
  repo.cursor.script([{ steps: gate.steps }]);
  const mcp = await connect(repo);
  const call = Promise.allSettled([mcp.call("delegate", { task: "t", wait: true })]);
  await gate.reached();
  await mcp.client.close();
  await call;
  gate.open();
  const [{ id }] = await repo.json("status");
  expect((await repo.json("wait", id)).state).toBe("done");
});

test("a huge diff comes in pages, and a huge answer keeps its footer", async () => {
  const content = Array.from({ length: 9000 }, (_, line) => `line ${line}\n`).join("");
  await using repo = await sandbox({ cursor: [{ ...writes(content), answer: "word ".repeat(20_000) }] });
  await using mcp = await connect(repo);
  const { id, text: result } = await mcp.call("delegate", { task: "t", wait: true });
  expect(result).toContain(`For all of it, the user must run: claudor result ${id}`);
  expect(result).toContain("A new.txt");
  let whole = "";
  for (let offset = "0"; offset; ) {
    const { text } = await mcp.call("diff", { id, offset: Number(offset) });
    expect(text.length).toBeLessThan(33_000);
    offset = text.match(/repeat with offset (\d+)/)?.[1];
    whole += text.replace(/\n\[Cut.*$/, "");
  }
  expect(whole).toBe((await repo.run("diff", id)).stdout.trimEnd());
});

test("the host is the pinned one, else the client's", async () => {
  await using repo = await sandbox();
  for (const options of [
    { args: ["--host", "cursor"], name: "claude-code" },
    { args: [], name: "cursor-vscode" },
  ]) {
    await using mcp = await connect(repo, { ...options, env: { CLAUDECODE: "1" } });
    const { id } = await mcp.call("delegate", { task: "t", agent: "cursor" });
    expect((await repo.json("status", id)).host).toBe("cursor");
  }
});

test("inside a job the server offers nothing", async () => {
  await using repo = await sandbox();
  await using mcp = await connect(repo, { env: { CLAUDOR_JOB: "k3f9qa" } });
  expect((await mcp.client.listTools()).tools).toEqual([]);
  await expect(mcp.call("delegate", { task: "t" })).rejects.toThrow("no tool");
});

test.each(["SANDBOX_RUNTIME", "CURSOR_SANDBOX"])(
  "under %s the CLI starts nothing and names the tool",
  async (name) => {
    await using repo = await sandbox();
    const { error } = await repo.json("delegate", "t", { env: { [name]: "1" } });
    expect(error).toMatchObject({ code: "sandboxed", fix: expect.stringMatching(/MCP tool.*delegate/) });
    expect(await repo.json("status")).toEqual([]);
  },
);

test("in a sandboxed shell, a refusal names that command's own tool, or the user where there is none", async () => {
  await using repo = await sandbox({ env: { SANDBOX_RUNTIME: "1" } });
  const fix = async (...args: string[]) => (await repo.json(...args)).error.fix;
  expect(await fix("review", "--background")).toMatch(/instead: `loop` with step: "review"\. If/);
  expect(await fix("delegate", "t", "--review", "--allow-all")).toContain(
    "It has no --allow-all: for that, ask",
  );
  expect((await repo.json("doctor")).checks[0]).toMatchObject({ name: "shell", status: "warning" });
  expect(await fix("init")).toBe("No MCP tool does this. Ask the user to run the command in a terminal.");
});
