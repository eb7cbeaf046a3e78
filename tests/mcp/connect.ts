import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { BINARY, type Sandbox } from "../support/sandbox.ts";

/** The official client on `claudor mcp`, which is started outside the project as hosts do. */
export async function connect(repo: Sandbox, { args = ["--host", "claude"], env = {}, name = "test" } = {}) {
  const client = new Client({ name, version: "1.0.0" });
  await client.connect(
    new StdioClientTransport({
      command: BINARY,
      args: ["mcp", ...args],
      env: { ...repo.env, ...env },
      cwd: repo.home,
    }),
  );
  const call = async (tool: string, input: object = {}, signal?: AbortSignal) => {
    const reply = await client.callTool(
      { name: tool, arguments: { project: repo.root, ...input } },
      { signal },
    );
    const text: string = reply.content[0].text;
    return { text, isError: !!reply.isError, id: text.match(/^(?:Started \w+ job )?(\w{6})\b/)?.[1] };
  };
  return { client, call, [Symbol.asyncDispose]: () => client.close() };
}
