import type { ModelRequest, Reply } from "../scripted-model.ts";

/** A reply in Anthropic's Messages format, whole and as a stream. */
export function messagesReply(reply: Reply, { body }: ModelRequest) {
  const id = crypto.randomUUID().slice(0, 8);
  const call = toolCall(reply);
  const text = reply.say === undefined ? [] : [{ type: "text" as const, text: reply.say }];
  const content = [...text, ...(call ? [{ type: "tool_use" as const, id: `toolu_${id}`, ...call }] : [])];
  const usage = {
    input_tokens: 1000,
    cache_read_input_tokens: 400,
    cache_creation_input_tokens: 0,
    output_tokens: 50,
  };
  const stop = { stop_reason: call ? "tool_use" : "end_turn", stop_sequence: null };
  const message = {
    id: `msg_${id}`,
    type: "message",
    role: "assistant",
    model: reply.model ?? body.model,
    usage,
  };

  const blocks = content.flatMap((block, index) => {
    const [empty, delta] =
      block.type === "text"
        ? [{ text: "" }, { type: "text_delta", text: block.text }]
        : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }];
    return [
      { type: "content_block_start", index, content_block: { ...block, ...empty } },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ];
  });
  return {
    whole: { ...message, content, ...stop },
    events: [
      { type: "message_start", message: { ...message, content: [], stop_reason: null, stop_sequence: null } },
      ...blocks,
      { type: "message_delta", delta: stop, usage },
      { type: "message_stop" },
    ],
  };
}

function toolCall({ write, content = "", shell, read, tool, input = {} }: Reply) {
  if (write) return { name: "Write", input: { file_path: write, content } };
  if (shell) return { name: "Bash", input: { command: shell } };
  if (read) return { name: "Read", input: { file_path: read } };
  return tool ? { name: tool, input } : null;
}
