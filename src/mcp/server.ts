import {
  type Tool as Listed,
  ProtocolError,
  ProtocolErrorCode,
  SdkError,
  Server,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod/mini";
import { version } from "../../package.json";
import { dropUnsetVariables } from "../agents/credentials.ts";
import type { Host } from "../config/host.ts";
import { enclosingJob } from "../jobs/run/enclosing-job.ts";
import { inputSchema, type Tool } from "./tool.ts";
import { TOOLS } from "./tools.ts";

const INSTRUCTIONS =
  "`project` is the project folder's absolute path. A reply names a call as tool({arguments}).";

export function serve(pinned: Host | null): void {
  dropUnsetVariables();
  // A job's agent may load the user's servers, and must not start jobs of its own.
  const tools = new Map(enclosingJob() ? [] : Object.entries(TOOLS));
  serveStdio(() => {
    const server = new Server(
      { name: "claudor", version },
      { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
    );
    server.setRequestHandler("tools/list", () => ({ tools: [...tools].map(listed) }));
    server.setRequestHandler("tools/call", async ({ params }, { mcpReq: { signal } }) => {
      const tool = tools.get(params.name);
      if (!tool)
        throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool "${params.name}".`);
      const cancelled = onlyCancel(signal);
      // Cursor also loads Claude Code's plugins, so a plugin's server cannot be pinned.
      const host =
        pinned ??
        server
          .getClientVersion()
          ?.name.toLowerCase()
          .match(/^(claude|cursor)/)?.[0];
      const { callTool } = await import("./call-tool.ts");
      const { text, isError } = await callTool(tool, { args: params.arguments, host, cancelled, signal });
      return { content: [{ type: "text", text }], isError };
    });
    return server;
  });
}

/** A model reads this on every turn, so it leaves out what a call enforces anyway, such as "no other arguments". */
function listed([name, tool]: [string, Tool]): Listed {
  const { $schema: _, additionalProperties: __, ...schema } = z.toJSONSchema(inputSchema(tool));
  return {
    name,
    description: tool.description,
    inputSchema: schema as Listed["inputSchema"],
    // Without annotations, a host takes the cautious reading: not read-only, destructive, and reaching outside.
    ...(tool.effect === "reads" && { annotations: { readOnlyHint: true } }),
  };
}

/** The SDK also aborts a call when the host exits, and jobs outlive their host. */
function onlyCancel(signal: AbortSignal): AbortSignal {
  const cancel = new AbortController();
  const pass = (): void => void (signal.aborted && !(signal.reason instanceof SdkError) && cancel.abort());
  signal.addEventListener("abort", pass);
  pass();
  return cancel.signal;
}
