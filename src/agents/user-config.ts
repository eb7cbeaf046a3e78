import { advice, TRY_AGAIN } from "../advice.ts";
import { ClaudorError } from "../errors.ts";
import { readIfPresent } from "../store/files.ts";
import { shellQuote } from "../text/shell-quote.ts";

/** One of the user's own agent settings files. A broken one is an error, since it may hold deny rules. */
export function readUserConfig<Config>(path: string, parse: (text: string) => Config): Config {
  const text = readIfPresent(path)?.trim() ?? "";
  try {
    return parse(text);
  } catch (error) {
    const reason = error instanceof SyntaxError ? "its syntax is wrong" : "it is not valid";
    throw new ClaudorError("agent_config", `Cannot use ${path}: ${reason}.`, {
      fix: advice`Correct or remove ${shellQuote(path)}, then: ${TRY_AGAIN}`,
    });
  }
}
