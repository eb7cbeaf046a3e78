import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { text } from "../reading.ts";
import { codexHome } from "./definition.ts";

const Line = z.object({ payload: z.object({ model: text, effort: text, cli_version: text }) });

/** The file in which Codex records a thread. It is the only place that names the model. */
export function findRollout(thread: string): string | undefined {
  const cwd = join(codexHome(), "sessions");
  if (!existsSync(cwd)) return undefined;
  const [path] = new Bun.Glob(`*/*/*/rollout-*-${thread}.jsonl`).scanSync({ cwd, absolute: true });
  return path;
}

/** The model and effort of the thread's latest turn, and the version of the CLI that began the thread. */
export function readRollout(path: string): { model?: string; effort?: string; cliVersion?: string } {
  const bytes = readFileSync(path);
  const last = (type: string) => {
    const at = bytes.lastIndexOf(`"type":"${type}"`);
    const end = bytes.indexOf("\n", at);
    if (at < 0 || end < 0) return undefined;
    const [line] = Bun.JSONL.parseChunk(bytes.subarray(bytes.lastIndexOf("\n", at) + 1, end + 1)).values;
    return Line.safeParse(line).data?.payload;
  };
  const { model, effort } = last("turn_context") ?? {};
  return { model, effort, cliVersion: last("session_meta")?.cli_version };
}
