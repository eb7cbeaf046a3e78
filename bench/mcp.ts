import { connect } from "../tests/mcp/connect.ts";
import { BINARY, type Sandbox, sandbox } from "../tests/support/sandbox.ts";
import { APPROVAL, instantAgent, quiet, writeFiles } from "./fixtures.ts";
import { type Bench, peakMegabytes, timed } from "./measure.ts";

/** From the start of a server's process until it has answered tools/list. */
export async function listTools(repo: Sandbox, argv: string[]) {
  const started = performance.now();
  const server = Bun.spawn(argv, { cwd: repo.root, env: repo.env, stdin: "pipe", stderr: "ignore" });
  const send = (message: object) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  send({
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } },
  });
  try {
    for await (const reply of replies(server.stdout)) {
      if (reply.id === 1)
        [{ method: "notifications/initialized" }, { id: 2, method: "tools/list" }].forEach(send);
      if (reply.id !== 2) continue;
      const ms = performance.now() - started;
      const megabytes = process.platform === "linux" ? peakMegabytes(server.pid) : Number.NaN;
      return { ms, megabytes, kilobytes: JSON.stringify(reply.result.tools).length / 1000 };
    }
    throw new Error(`${argv.join(" ")} listed no tools`);
  } finally {
    server.kill();
    await server.exited;
  }
}

async function* replies(stream: ReadableStream) {
  let pending = "";
  for await (const text of stream.pipeThrough(new TextDecoderStream())) {
    const lines = (pending + text).split("\n");
    pending = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

export default async function mcp({ row, fact }: Bench) {
  await using repo = await sandbox();
  writeFiles(repo.root, 200);
  await repo.commit();
  repo.write("PLAN.md", "A plan\n");
  const argv = [BINARY, "mcp", "--host", "claude"];
  await row("start until tools/list is answered", async () => (await listTools(repo, argv)).ms, {
    target: 20,
  });
  const { megabytes, kilobytes } = await listTools(repo, argv);
  fact("peak memory", megabytes, "MB", { most: 45 });
  fact("tool list", kilobytes, "KB", { most: 7 });

  await using server = await connect(repo);
  const call =
    (tool: string, input: () => object | Promise<object> = () => ({})) =>
    async () => {
      const given = await input();
      await quiet(repo);
      return timed(async () => {
        const { text, isError } = await server.call(tool, given);
        if (isError) throw new Error(`${tool}: ${text}`);
      });
    };
  const options = { runs: 9 };
  const finished = async () => ({ id: (await repo.job("work")).id });
  instantAgent(repo, "echo more >> README.md");
  const job = await finished();
  for (const tool of ["status", "result", "wait", "diff", "cancel"])
    await row(
      `tool ${tool}`,
      call(tool, () => job),
      options,
    );
  await row(
    "tool delegate",
    call("delegate", () => ({ task: "work" })),
    options,
  );
  await row(
    "tool race",
    call("race", () => ({ task: "work", with: ["cursor", "cursor:gpt-5"] })),
    options,
  );
  await row(
    "tool resume",
    call("resume", async () => ({ ...(await finished()), text: "more" })),
    options,
  );
  await row("tool apply", call("apply", finished), options);
  await row(
    "tool route",
    call("route", () => ({ situation: "task" })),
    options,
  );
  instantAgent(repo, "", APPROVAL);
  await row(
    "tool ask, instant agent",
    call("ask", () => ({ question: "why", agent: "cursor" })),
    options,
  );
  await row(
    "tool loop review, stored verdict",
    call("loop", () => ({ step: "review" })),
    options,
  );
  await row(
    "tool loop status",
    call("loop", () => ({ step: "status" })),
    options,
  );
  await row(
    "tool pair status",
    call("pair", () => ({ action: "status" })),
    options,
  );
}
