import { shellQuote } from "../../../src/text/shell-quote.ts";
import type { ModelRequest, Reply } from "../scripted-model.ts";

/** A reply in the Responses format of OpenAI and xAI, whole and as a stream. */
export function responsesReply(reply: Reply, { client, body }: ModelRequest) {
  const id = crypto.randomUUID().slice(0, 8);
  const call = client === "codex" ? codexCall(reply, body) : grokCall(reply);
  const content = [{ type: "output_text", text: reply.say, annotations: [] }];
  const output = [
    ...(reply.say === undefined ? [] : [{ type: "message", id: `msg_${id}`, role: "assistant", content }]),
    ...(call ? [{ id: `fc_${id}`, call_id: `call_${id}`, ...call }] : []),
  ].map((item) => ({ ...item, status: "completed" }));
  const usage = {
    input_tokens: 1400,
    input_tokens_details: { cached_tokens: 400 },
    output_tokens: 50,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: 1450,
    ...(client !== "codex" && { cost_in_usd_ticks: 25_000_000 }),
  };
  const response = { id: `resp_${id}`, object: "response", created_at: 1, model: reply.model ?? body.model };
  const whole = { ...response, status: "completed", output, usage };

  const items = output.flatMap((item, output_index) => {
    const isText = item.type === "message";
    const delta = { item_id: item.id, output_index, content_index: 0, delta: reply.say, logprobs: [] };
    return [
      { type: "response.output_item.added", output_index, item: isText ? { ...item, content: [] } : item },
      ...(isText ? [{ type: "response.output_text.delta", ...delta }] : []),
      { type: "response.output_item.done", output_index, item },
    ];
  });
  const events = [
    { type: "response.created", response: { ...response, status: "in_progress", output: [] } },
    ...items,
    { type: "response.completed", response: whole },
  ];
  return { whole, events: events.map((event, sequence_number) => ({ ...event, sequence_number })) };
}

/**
 * Codex's models call their tools from JavaScript, but for those that reach the user or another agent.
 * A version that does not know the model offers them all as functions.
 */
function codexCall(
  { write, content = "", shell, read, tool, input = {} }: Reply,
  { tools }: ModelRequest["body"],
) {
  const exec = (name: string, argument: unknown) =>
    /user|_agent$/.test(name) || tools?.some((each) => each.type === "function" && each.name === name)
      ? {
          type: "function_call",
          name,
          ...(name.endsWith("_agent") && { namespace: "collaboration" }),
          arguments: JSON.stringify(argument),
        }
      : {
          type: "custom_tool_call",
          name: "exec",
          input: `text(await tools.${name}(${JSON.stringify(argument)}))`,
        };
  const added = content.replace(/\n$/, "").replace(/^/gm, "+");
  if (write) return exec("apply_patch", `*** Begin Patch\n*** Add File: ${write}\n${added}\n*** End Patch`);
  // By default Codex answers after ten seconds with what a command has printed so far.
  const cmd = shell ?? `cat ${shellQuote(read ?? "")}`;
  if (shell || read) return exec("exec_command", { cmd, yield_time_ms: 30_000 });
  return tool ? exec(tool, input) : null;
}

function grokCall({ write, content = "", shell, read, tool, input = {} }: Reply) {
  const call = (name: string, args: unknown) => ({
    type: "function_call",
    name,
    arguments: JSON.stringify(args),
  });
  if (write) return call("write", { file_path: write, content });
  if (shell) return call("run_terminal_command", { command: shell, description: "Run it" });
  if (read) return call("read_file", { target_file: read });
  return tool ? call(tool, input) : null;
}
