// What the hosts run. start.ts reaches the hook and the statusline without these, unless the arguments are unusual.
import { detectHost } from "../../config/host.ts";
import type { ExitCode } from "../../errors.ts";
import { HOSTS_AND_SETTINGS } from "../../operations/hosts.ts";
import { command } from "../command.ts";

export default {
  statusline: command(HOSTS_AND_SETTINGS.statusline, {
    standalone: true,
    run: async ({ flags }) => (await import("../../hooks/statusline.ts")).runStatusline(flags),
    text: () => null,
  }),

  hook: command(HOSTS_AND_SETTINGS.hook, {
    standalone: true,
    run: async ({ flags }) => (await import("../../hooks/run-hook.ts")).runHook(flags),
    text: () => null,
    json: () => undefined,
    exit: (code) => code as ExitCode,
  }),

  mcp: command(HOSTS_AND_SETTINGS.mcp, {
    standalone: true,
    async run({ flags }) {
      const pinned = flags.host === undefined ? null : detectHost(flags.host);
      (await import("../../mcp/server.ts")).serve(pinned);
    },
    text: () => null,
  }),
};
