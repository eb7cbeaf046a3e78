import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { count, isoTime, maybe, text } from "../reading.ts";
import type { Quota } from "../types.ts";
import { codexHome } from "./definition.ts";

const Window = maybe(
  z.object({ used_percent: z.number(), window_minutes: count, resets_at: maybe(z.number()) }),
);
const Line = z.object({
  payload: z.object({
    model: text,
    effort: text,
    cli_version: text,
    rate_limits: maybe(z.object({ primary: Window, secondary: Window })),
  }),
});

/** The file in which Codex records a thread. It is the only place that names the model. */
export function findRollout(thread: string): string | undefined {
  const cwd = join(codexHome(), "sessions");
  if (!existsSync(cwd)) return undefined;
  const [path] = new Bun.Glob(`*/*/*/rollout-*-${thread}.jsonl`).scanSync({ cwd, absolute: true });
  return path;
}

/** The parsed lines of the thread's latest turn that have `sign` in them. */
export function latestTurn(rollout: string, sign: RegExp): unknown[] {
  const bytes = readFileSync(rollout);
  return bytes
    .toString("utf8", Math.max(0, bytes.lastIndexOf('"type":"task_started"')))
    .split("\n")
    .flatMap((line) => (sign.test(line) ? Bun.JSONL.parseChunk(line).values : []));
}

/** The model and effort of the thread's latest turn, and the version of the CLI that began the thread. */
export function readRollout(path: string): {
  model?: string;
  effort?: string;
  cliVersion?: string;
  windows?: Quota["windows"];
} {
  const bytes = readFileSync(path);
  const last = (type: string) => {
    const at = bytes.lastIndexOf(`"type":"${type}"`);
    const end = bytes.indexOf("\n", at);
    if (at < 0 || end < 0) return undefined;
    const [line] = Bun.JSONL.parseChunk(bytes.subarray(bytes.lastIndexOf("\n", at) + 1, end + 1)).values;
    return Line.safeParse(line).data?.payload;
  };
  const { model, effort } = last("turn_context") ?? {};
  // An earlier turn's figures would pass for new ones.
  const isRecent = bytes.lastIndexOf('"type":"token_count"') > bytes.lastIndexOf('"type":"turn_context"');
  const { primary, secondary } = (isRecent && last("token_count")?.rate_limits) || {};
  const windows = [primary, secondary]
    .filter((window) => window !== undefined)
    .map(({ used_percent, window_minutes: minutes, resets_at }) => ({
      name: minutes >= 1440 ? `${Math.round(minutes / 1440)}d` : `${Math.round(minutes / 60)}h`,
      used_percent,
      resets_at: isoTime(resets_at),
    }));
  return { model, effort, cliVersion: last("session_meta")?.cli_version, windows };
}
