import { sandbox } from "../tests/support/sandbox.ts";
import { checkpoint, instantAgent, quiet, timeClaudor } from "./fixtures.ts";
import { type Bench, cpuMs, peakMegabytes, timed } from "./measure.ts";

const SILENCE_MS = 5000;

/** 1 GB of tool calls that each read 8 KB, and then silence. It reads /proc, so it runs on Linux only. */
export default async function supervisor({ fact }: Bench) {
  if (process.platform !== "linux") return;
  await using repo = await sandbox();
  const content = "a line of the file that was read\n".repeat(240);
  const calls = Array.from({ length: 1000 }, (_, number) => {
    const args = { path: `src/f${number}.ts` };
    const event = (subtype, call) =>
      `${JSON.stringify({ type: "tool_call", subtype, call_id: `c${number}`, tool_call: { readToolCall: call } })}\n`;
    return event("started", { args }) + event("completed", { args, result: { success: { content } } });
  }).join("");
  repo.write("../stream", calls);
  const repeats = Math.ceil(1e9 / calls.length);
  const [start, end, hold] = await Promise.all(
    ["start", "end", "hold"].map((name) => checkpoint(repo, name)),
  );
  instantAgent(
    repo,
    `${start.announce}; for _ in $(seq ${repeats}); do cat ${repo.top}/stream; done; ${end.announce}; ${hold.hold}`,
  );

  const { stdout: id } = timeClaudor(repo, "delegate", "read everything");
  const pid = await start.announced();
  const ms = await timed(end.announced);
  const release = await hold.held();
  // Past the last save of the card, and the garbage collection after the burst.
  await Bun.sleep(SILENCE_MS);
  const before = cpuMs(pid);
  await Bun.sleep(SILENCE_MS);
  fact("Reading a 1 GB stream", (repeats * calls.length) / 1000 / ms, "MB/s", { least: 100 });
  fact("Peak memory", peakMegabytes(pid), "MB", { most: 80 });
  fact("Processor time in 5 s of silence", cpuMs(pid) - before, "ms", { most: 10 });
  await release();
  await repo.sh(`claudor wait ${id}`);
  await quiet(repo);
}
