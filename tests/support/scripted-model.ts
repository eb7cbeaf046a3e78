import { messagesReply } from "./scripted-model/messages.ts";
import { responsesReply } from "./scripted-model/responses.ts";

export type Client = "claude" | "codex" | "grok" | "xai";

/** One reply of the model: words, at most one tool call, or an HTTP error. Paths should be absolute. */
export interface Reply {
  say?: string;
  write?: string;
  content?: string;
  shell?: string;
  read?: string;
  /** Any other tool, by the client's own name for it, with its `input`. */
  tool?: string;
  input?: unknown;
  /** An HTTP error, with its `body` and `headers`. */
  status?: number;
  body?: unknown;
  headers?: Record<string, string>;
  /** End the stream before its closing event. */
  cut?: boolean;
  /** Hold the reply until this settles. */
  gate?: Promise<unknown>;
  /** The model to report, in place of the requested one. */
  model?: string;
  /** Never used up. */
  repeat?: boolean;
}

export interface ModelRequest {
  client: Client;
  headers: Headers;
  /** The body as it was sent, for `toContain`. */
  text: string;
  // biome-ignore lint/suspicious/noExplicitAny: tests look into each vendor's own request format.
  body: any;
}

export type ScriptedReply = Reply | ((request: ModelRequest) => Reply | Promise<Reply>);

export interface ScriptedModel extends Disposable {
  /** A client's base URL is `${url}/${client}`. */
  url: string;
  /** The requests so far, less side requests such as titles. */
  requests: ModelRequest[];
  /** Replaces the replies. Each request takes the next one; after the last, the model says "Done.". */
  script(replies: ScriptedReply[]): void;
}

/** A model on loopback. Every reply counts 1000 input tokens, 400 more from the cache, and 50 output tokens. */
export function scriptedModel(replies: ScriptedReply[] = []): ScriptedModel {
  let queue = [...replies];
  const requests: ModelRequest[] = [];

  async function next(request: ModelRequest): Promise<Reply> {
    if (isSideRequest(request)) return { say: "A title" };
    requests.push(request);
    const scripted = queue.shift() ?? { say: "Done." };
    const reply = typeof scripted === "function" ? await scripted(request) : scripted;
    if (reply.repeat) queue.unshift(scripted);
    await reply.gate;
    return reply;
  }

  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(http) {
      const client = new URL(http.url).pathname.match(/^\/(\w+)\/v1\/(messages|responses)$/)?.[1] as Client;
      if (!client || http.method !== "POST") return new Response(null, { status: 404 });
      const text = await http.text();
      const request = { client, headers: http.headers, text, body: JSON.parse(text) };
      const reply = await next(request);
      const { status, headers, body = { error: { message: `Scripted ${status}` } } } = reply;
      if (status) return Response.json(body, { status, headers });

      const { whole, events } = (client === "claude" ? messagesReply : responsesReply)(reply, request);
      if (!request.body.stream) return Response.json(whole, { headers });
      const stream = (reply.cut ? events.slice(0, client === "claude" ? -2 : -1) : events).map(
        (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
      );
      return new Response(stream.join(""), { headers: { "content-type": "text/event-stream", ...headers } });
    },
  });

  return {
    url: `http://127.0.0.1:${server.port}`,
    requests,
    script(replacement) {
      queue = [...replacement];
    },
    [Symbol.dispose]: () => void server.stop(true),
  };
}

/** The CLIs ask for titles and summaries too, without offering their file tools. */
function isSideRequest({ client, body }: ModelRequest): boolean {
  const tools: { name?: string }[] = body.tools ?? [];
  if (client === "claude") return tools.length === 0;
  return client === "grok" && !tools.some(({ name }) => name === "read_file");
}
