import { readFileSync } from "node:fs";
import { table } from "../src/text/layout.ts";

/** Runs once, and returns the milliseconds that count. */
export type Sample = () => number | Promise<number>;

export interface Baseline {
  name: string;
  sample: Sample;
}

export interface RowOptions {
  against: Baseline;
  /** The most that the ratio should be. */
  target?: number;
  runs?: number;
}

/** What every section is given. */
export interface Bench {
  /** An empty Bun program, compiled with claudor's flags. */
  floor: Baseline;
  /** Folders of other tools to run beside claudor. */
  peers: Record<string, string | undefined>;
  row(name: string, sample: Sample, options?: Partial<RowOptions>): Promise<void>;
  /** For a figure that is no time. */
  fact(name: string, value: number, unit: string, limit?: { most?: number; least?: number }): void;
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

export function createBench(floor: Baseline, peers: Bench["peers"]) {
  let rows: string[][] = [];
  let missed = 0;
  const judge = (target: string, met: boolean) => {
    missed += Number(!met);
    return met ? target : `${target}  MISSED`;
  };
  const bench: Bench = {
    floor,
    peers,
    // The two take turns, so that a busy spell on the machine falls on both. The first round only warms caches.
    async row(name, sample, { against = floor, target, runs = 41 } = {}) {
      const [own, base] = [[], []];
      for (let run = 0; run <= runs; run++) {
        const pair = [await against.sample(), await sample()];
        if (run > 0) for (const [at, times] of [base, own].entries()) times.push(pair[at]);
      }
      const ratio = median(own) / median(base);
      const verdict = target ? judge(`${target} ×`, ratio <= target) : "";
      rows.push([
        name,
        `${median(own).toFixed(1)} ms`,
        `${ratio.toFixed(1)} × ${against.name} (${median(base).toFixed(1)} ms)`,
        verdict,
      ]);
    },
    fact(name, value, unit, { most, least } = {}) {
      const verdict =
        most !== undefined
          ? judge(`≤ ${most}`, value <= most)
          : least
            ? judge(`≥ ${least}`, value >= least)
            : "";
      rows.push([name, `${Number(value.toFixed(1))} ${unit}`, "", verdict]);
    },
  };
  const flush = (heading: string) => {
    console.log(`\n${heading}\n${table(rows)}`);
    rows = [];
  };
  return { bench, flush, missed: () => missed };
}

interface Place {
  root: string;
  env: Record<string, string>;
}

/** Times a whole process. One that fails is no measurement. */
export function whole(place: Place, argv: string[], { stdin = "", accept = [0] } = {}): Sample {
  return () => timeProcess(place, argv, { stdin, accept }).ms;
}

export function timeProcess({ root, env }: Place, argv: string[], { stdin = "", accept = [0] } = {}) {
  const options = { cwd: root, env, stdin: Buffer.from(stdin) };
  const started = performance.now();
  const { exitCode, stdout, stderr } = Bun.spawnSync(argv, options);
  const ms = performance.now() - started;
  if (!accept.includes(exitCode))
    throw new Error(`${argv.join(" ")} exited with ${exitCode}: ${stderr}${stdout}`);
  return { ms, stdout: stdout.toString().trim() };
}

export async function timed(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Linux only. */
export function peakMegabytes(pid: number): number {
  return Number(readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)[1]) / 1024;
}

/** The processor time that a process has had, in all its threads. Linux only. */
export function cpuMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) * 10;
}
