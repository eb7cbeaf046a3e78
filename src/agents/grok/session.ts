import { globSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { readIfPresent } from "../../store/files.ts";
import { text } from "../reading.ts";
import { inGrokHome } from "./definition.ts";

const HookDenied = z.object({
  cancellation_category: z.literal("hook_denied"),
  cancellation_context: z.object({ reason: z.string(), hook_name: text }),
});

export function sessionFiles(session: string, name: string): string[] {
  const cwd = inGrokHome("sessions");
  return /^[\w-]+$/.test(session)
    ? globSync(`*/${session}/${name}`, { cwd }).map((path) => join(cwd, path))
    : [];
}

/** The words of the hook that cancelled the session's last turn, if one did. The stream says only `cancelled`. */
export function haltReason(session: string): string | undefined {
  const line = sessionFiles(session, "events.jsonl")
    .flatMap((file) => (readIfPresent(file) ?? "").split("\n"))
    .findLast((each) => each.includes('"type":"turn_ended"'));
  const hook = HookDenied.safeParse(Bun.JSONL.parseChunk(`${line ?? ""}\n`).values[0]).data
    ?.cancellation_context;
  return hook && `${hook.reason} (${hook.hook_name ?? "unnamed"})`;
}
