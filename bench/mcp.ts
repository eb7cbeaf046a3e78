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
  await row("Start until `tools/list` is answered", async () => (await listTools(repo, argv)).ms, {
    target: 20,
  });
  const { megabytes, kilobytes } = await listTools(repo, argv);
  fact("Peak memory", megabytes, "MB", { most: 45 });
  fact("The tool list", kilobytes, "KB", { most: 7 });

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
  const reads = { runs: 9, as: "Tools that read" };
  const starts = { runs: 9, as: "Tools that start or apply a job" };
  const finished = async () => ({ id: (await repo.job("work")).id });
  const tool = (name: string, input: Parameters<typeof call>[1], options: typeof reads) =>
    row(`tool ${name}`, call(name.split(" ")[0], input), options);
  instantAgent(repo, "echo more >> README.md");
  const job = await finished();
  for (const name of ["status", "result", "wait", "logs", "diff", "cancel"])
    await tool(name, () => job, reads);
  await tool("wait all", () => repo.run("delegate", "work").then(() => ({ all: true })), reads);
  await tool("route", () => ({ situation: "task" }), reads);
  await tool("delegate", () => ({ task: "work" }), starts);
  await tool("delegate after", async () => ({ task: "work", after: (await finished()).id }), starts);
  await tool("race", () => ({ task: "work", with: ["cursor", "cursor:gpt-5"] }), starts);
  await tool("resume", async () => ({ ...(await finished()), text: "more" }), starts);
  await tool("apply commit", async () => ({ ...(await finished()), commit: true }), starts);
  await tool("apply branch", () => finished().then(({ id }) => ({ id, branch: id })), starts);
  await tool("apply only", async () => ({ ...(await finished()), only: ["README.md"] }), starts);
  await tool("apply", finished, starts);
  instantAgent(repo, "", APPROVAL);
  await tool("ask", () => ({ question: "why", agent: "cursor" }), { runs: 9, as: "A whole `ask`" });
  await tool("loop review, stored verdict", () => ({ step: "review" }), reads);
  await tool("loop status", () => ({ step: "status" }), reads);
  await tool("pair status", () => ({ action: "status" }), reads);
}
