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
  /** The row of docs/performance.md that it shares with others. By default it has one to itself. */
  as?: string;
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

interface Figure {
  name: string;
  /** Its row in docs/performance.md. */
  as: string;
  value: number;
  unit: string;
  base?: { name: string; ms: number };
  target: string;
  met: boolean;
}

export function createBench(floor: Baseline, peers: Bench["peers"], mostRuns: number) {
  let figures: Figure[] = [];
  let missed = 0;
  const bench: Bench = {
    floor,
    peers,
    // The two take turns, so that a busy spell on the machine falls on both. The first round only warms caches.
    async row(name, sample, { against = floor, target, runs = 41, as = name } = {}) {
      const [own, bases] = [[], []];
      for (let run = 0; run <= Math.min(runs, mostRuns); run++) {
        const pair = [await against.sample(), await sample()];
        if (run > 0) for (const [at, times] of [bases, own].entries()) times.push(pair[at]);
      }
      const [value, base] = [median(own), { name: against.name, ms: median(bases) }];
      const met = !target || value / base.ms <= target;
      figures.push({ name, as, value, unit: "ms", base, target: target ? `${target} ×` : "", met });
    },
    fact(name, value, unit, { most, least } = {}) {
      const target = most !== undefined ? `≤ ${most}` : least ? `≥ ${least}` : "";
      const met = !(value > most || value < least);
      figures.push({ name, as: name, value, unit, target, met });
    },
  };
  /** Prints each figure, and then the section's table for docs/performance.md. */
  const flush = (heading: string) => {
    const each = figures.map((figure) => {
      const [name, value, ratio, target] = cells(figure.name, [figure]);
      return [name, value, ratio && `${ratio} (${round(figure.base.ms)} ms)`, target];
    });
    const grouped = [...Map.groupBy(figures, ({ as }) => as)].map(([name, group]) => cells(name, group));
    const page = [["Path", "Figure", "Ratio", "Target"], ["---", "---", "---", "---"], ...grouped];
    console.log(`\n${heading}\n${table(each)}\n\n${page.map((row) => `| ${row.join(" | ")} |`).join("\n")}`);
    missed += figures.filter(({ met }) => !met).length;
    figures = [];
  };
  return { bench, flush, missed: () => missed };
}

/** The figures of a group share their unit, baseline and target. */
function cells(name: string, group: Figure[]): string[] {
  const [{ unit, base, target }] = group;
  const span = (of: (figure: Figure) => number) =>
    [...new Set([Math.min(...group.map(of)), Math.max(...group.map(of))].map(round))].join("–");
  return [
    name,
    `${span(({ value }) => value)} ${unit}`.trim(),
    base ? `${span(({ value, base }) => value / base.ms)} × ${base.name}` : "",
    group.every(({ met }) => met) ? target : `${target}, MISSED`,
  ];
}

function round(value: number): string {
  return value.toLocaleString("en", { maximumFractionDigits: value < 1 ? 2 : value < 10 ? 1 : 0 });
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
