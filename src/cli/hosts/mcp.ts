import { detectHost } from "../../config/host.ts";
import { command, HOST_FLAG } from "../command.ts";

export default command({
  summary: "Serve claudor's tools over MCP on stdio",
  flags: HOST_FLAG,
  examples: ["mcp --host cursor"],
  standalone: true,
  async run({ flags }) {
    const pinned = flags.host === undefined ? null : detectHost(flags.host);
    (await import("../../mcp/server.ts")).serve(pinned);
  },
  text: () => null,
});
