// Usage: bun run bench [section...] [--runs N] [--cursor-plugin DIR] [--codex-plugin DIR] [--ask-llm DIR] [--project DIR]
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir, totalmem } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { compile } from "../scripts/compile.ts";
import { parseChoice } from "../src/text/choice.ts";
import { parseCount } from "../src/text/count.ts";
import { createBench, timed, whole } from "./measure.ts";

const SECTIONS = "reads small large wide checked copies mcp supervisor context peers".split(" ");
const folder = { type: "string" } as const;
const {
  values: { runs, ...folders },
  positionals,
} = parseArgs({
  options: {
    "cursor-plugin": folder,
    "codex-plugin": folder,
    "ask-llm": folder,
    project: folder,
    runs: { type: "string" },
  },
  allowPositionals: true,
});
const chosen =
  positionals.length > 0 ? positionals.map((name) => parseChoice(name, "The section", SECTIONS)) : SECTIONS;

const scratch = mkdtempSync(join(tmpdir(), "claudor-bench-"));
try {
  writeFileSync(join(scratch, "empty.ts"), "");
  const empty = await compile({ entry: join(scratch, "empty.ts"), outfile: join(scratch, "empty") });
  await compile();
  const floor = { name: "floor", sample: whole({ root: scratch, env: {} }, [empty]) };
  const peers = Object.fromEntries(Object.entries(folders).map(([name, path]) => [name, resolve(path)]));
  const { bench, flush, missed } = createBench(floor, peers, runs ? parseCount(runs, "--runs") : Infinity);

  console.log(
    `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, ${process.platform}, Bun ${Bun.version}`,
  );
  for (const name of chosen) {
    const ms = await timed(async () => (await import(`./${name}.ts`)).default(bench));
    flush(`${name} (took ${Math.round(ms / 1000)} s)`);
  }
  console.log(`\n${missed()} targets missed`);
} finally {
  rmSync(scratch, { recursive: true });
}
