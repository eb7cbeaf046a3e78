// Prints the figures in docs/agents.md. Compile it first, since the source runs with more memory than a binary.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runTurn } from "../../src/agents/run-turn.ts";

async function measure(name: string, script: string): Promise<void> {
  const dir = mkdtempSync(join(tmpdir(), "claudor-stream-"));
  const cli = join(dir, "agent");
  writeFileSync(cli, `#!/bin/sh\n${script}\necho '{"type":"result","subtype":"success"}'\n`, { mode: 0o755 });
  const places = { cli, cwd: dir, root: dir, stateDir: dir, protect: null };
  const [cpu, began] = [process.cpuUsage(), performance.now()];
  const { failure } = await runTurn(
    {
      agent: "cursor",
      model: null,
      effort: null,
      access: { level: "all" },
      prompt: "x",
      session: null,
      ...places,
    },
    {
      job: crypto.randomUUID(),
      signal: new AbortController().signal,
      transcript: join(dir, "log"),
      onSpawn() {},
      onEvent() {},
    },
  );
  const { user, system } = process.cpuUsage(cpu);
  const [ms, cpuMs, peakMb] = [
    performance.now() - began,
    (user + system) / 1000,
    process.resourceUsage().maxRSS / 1024,
  ].map(Math.round);
  console.log(`${name}: ${failure?.message ?? `${ms} ms, ${cpuMs} ms of CPU, ${peakMb} MB at the peak`}`);
  rmSync(dir, { recursive: true });
}

await measure("an agent that ends at once", "");
await measure("1 s of silence", "sleep 1");
await measure("10 s of silence", "sleep 10");
const message = JSON.stringify({ type: "assistant", message: { content: [{ text: "x".repeat(950) }] } });
await measure("1 GB of 1 KB messages", `yes '${message}' | head -c 1000000000; echo`);
