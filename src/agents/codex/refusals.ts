import * as z from "zod/mini";
import { maybe, SANDBOX_DENIAL, text } from "../reading.ts";
import type { ToolCall } from "../types.ts";
import { latestTurn } from "./rollout.ts";

const Line = z.object({
  payload: z.object({
    call_id: z.string(),
    input: text,
    arguments: text,
    output: maybe(z.union([z.string(), z.array(z.object({ text }))])),
  }),
});

const REJECTION =
  /^(Script error:\n)?(patch rejected|approval policy is Never|exec_command failed: .*Network access to .* was blocked)/;
const FAILED_COMMAND = /"exit_code":[1-9]|exited with code [1-9]/;

/** The calls of the latest turn that the sandbox refused. They leave no event, only a line in the rollout. */
export function refusedCalls(rollout: string): ToolCall[] {
  const sources = new Map<string, string>();
  return latestTurn(rollout, /"call_id"/).flatMap((line) => {
    const call = Line.safeParse(line).data?.payload;
    if (!call) return [];
    const { call_id: id, output } = call;
    if (output === undefined) sources.set(id, call.input ?? call.arguments ?? "");
    const said = typeof output === "string" ? [output] : (output ?? []).map((part) => part.text ?? "");
    const refused = said.some(
      (words) => REJECTION.test(words) || (FAILED_COMMAND.test(words) && SANDBOX_DENIAL.test(words)),
    );
    return refused ? targets(id, sources.get(id) ?? "") : [];
  });
}

/** The model calls its tools from JavaScript, so what it tried has to be read out of that source. */
function targets(id: string, source: string): ToolCall[] {
  const paths = source.match(/(?<=\*\*\* (?:Add|Update|Delete) File: ).+?(?=\\n|\n)/g);
  if (paths) return paths.map((path) => ({ id: `${id}:${path}`, kind: "write", target: path }));
  const command = source.match(/\bcmd["']?\s*:\s*(["'`])((?:\\.|[^\\])*?)\1/)?.[2];
  return [{ id, kind: "shell", target: command?.replace(/\\(["'`\\])/g, "$1") ?? source.slice(0, 200) }];
}
