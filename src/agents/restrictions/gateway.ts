import { advice, TRY_AGAIN } from "../../advice.ts";
import { ClaudorError } from "../../errors.ts";
import { shellQuote } from "../../text/shell-quote.ts";

/**
 * Followed, a repository's gateway would get the user's key. Passed over, the code would go to a server that the
 * project avoids. So the user decides, before the first request.
 */
export function refuseGateway(file: string, settings: string[], ownFile: string): void {
  if (settings.length === 0) return;
  throw new ClaudorError(
    "agent_config",
    `${file} sends requests elsewhere (${settings.join(", ")}), which claudor takes only from settings of your own. Nothing was sent.`,
    {
      fix: advice`If you trust that server, copy the setting to ${shellQuote(ownFile)}; if not, remove it. Then: ${TRY_AGAIN}`,
    },
  );
}
