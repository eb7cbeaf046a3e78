import * as z from "zod/mini";
import type { Emit, Reader, Reading } from "../adapter.ts";
import { classify, failure } from "../failures.ts";
import { count, maybe, on, text } from "../reading.ts";
import { grokEffort, warnOfEffortSwap } from "../swaps.ts";
import type { Turn } from "../types.ts";

const Message = z.object({ message: z.string() });
const OutputMessage = z.object({
  type: z.literal("message"),
  content: z.array(z.object({ type: z.string(), text, refusal: text })),
});
const Closing = z.object({
  response: z.object({
    status: z.string(),
    model: text,
    reasoning: maybe(z.object({ effort: text })),
    error: maybe(Message),
    incomplete_details: maybe(z.object({ reason: text })),
    output: maybe(z.array(z.unknown())),
    usage: maybe(
      z.object({
        input_tokens: count,
        output_tokens: count,
        input_tokens_details: maybe(z.object({ cached_tokens: count })),
        cost_in_usd_ticks: maybe(z.number()),
        cost_in_nano_usd: maybe(z.number()),
      }),
    ),
  }),
});

/** `onAnswered` gets the output items of a successful response, which the next turn must send back. */
export function xaiReader(turn: Turn, emit: Emit, onAnswered: (output: unknown[]) => void): Reader {
  const reading: Reading = { ending: null, answer: null, usage: null };

  function onClosing({ response }: z.infer<typeof Closing>): void {
    const { status, model, reasoning, error, incomplete_details, output = [], usage } = response;
    emit({ type: "session", model });
    warnOfEffortSwap(turn.effort, grokEffort(model ?? "", reasoning?.effort ?? turn.effort), emit);
    if (usage) {
      const { cost_in_usd_ticks: ticks, cost_in_nano_usd: nano } = usage;
      const cached = usage.input_tokens_details?.cached_tokens ?? 0;
      reading.usage = {
        input_tokens: usage.input_tokens - cached,
        output_tokens: usage.output_tokens,
        cache_read_tokens: cached,
        cache_write_tokens: 0,
        cost_usd: ticks !== undefined ? ticks / 1e10 : nano !== undefined ? nano / 1e9 : null,
      };
    }

    const parts = output.flatMap((item) => OutputMessage.safeParse(item).data ?? []).at(-1)?.content ?? [];
    const refusal = parts.find((part) => part.type === "refusal");
    const answer = parts.map((part) => part.text ?? "").join("");
    if (error) reading.ending = classify("xai", error.message, "server");
    else if (status !== "completed") {
      reading.ending = failure(
        "xai",
        "agent_error",
        `the reply is ${status}. ${incomplete_details?.reason ?? ""}`,
      );
    } else if (refusal)
      reading.ending = failure("xai", "agent_error", `the model refused. ${refusal.refusal ?? ""}`);
    else if (!answer.trim()) reading.ending = failure("xai", "no_result", "the reply is empty.");
    else {
      onAnswered(output);
      emit({ type: "message", text: answer });
      reading.answer = answer;
      reading.ending = "success";
    }
  }

  return {
    read: on({
      "response.completed": [Closing, onClosing],
      "response.incomplete": [Closing, onClosing],
      "response.failed": [Closing, onClosing],
      error: [
        Message,
        ({ message }) => {
          reading.ending = classify("xai", message, "server");
        },
      ],
    }),
    closed: () => reading.ending !== null,
    finish: () => reading,
  };
}
