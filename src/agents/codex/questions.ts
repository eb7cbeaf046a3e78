import * as z from "zod/mini";
import { firstText, questionsIn, text } from "../reading.ts";
import { latestTurn } from "./rollout.ts";

const Call = z.object({
  payload: z.object({ call_id: z.string(), name: z.string(), arguments: z.string() }),
});
const Delivered = z.object({
  payload: z.object({
    item: z.object({
      id: z.string(),
      delivery: z.literal("async"),
      content: z.array(z.object({ text })),
    }),
  }),
});

/** A message counts too: its tool is for a blocker or a question that needs the user at once. */
const ASKS_THE_USER = /^(request_user_input|send_message_to_user|send_user_message)/;

/** What the latest turn put to the user. The stream shows it as any other message, or not at all. */
export function skippedQuestions(rollout: string): string[] {
  const asked = new Map<string, string>();
  for (const line of latestTurn(rollout, /"arguments"|"delivery"/)) {
    const call = Call.safeParse(line).data?.payload;
    if (call && ASKS_THE_USER.test(call.name)) {
      const [input] = Bun.JSONL.parseChunk(call.arguments.replaceAll("\n", " ")).values;
      asked.set(call.call_id, firstText(input, ["message"]) ?? questionsIn(input));
    }
    // This has the options too, and is all that a call from JavaScript leaves.
    const item = Delivered.safeParse(line).data?.payload.item;
    if (item) asked.set(item.id, item.content.map((part) => part.text ?? "").join("\n"));
  }
  return [...asked.values()];
}
