import type { ApplyFlags } from "../../advice.ts";
import type { Options } from "../../operations/catalog.ts";

export interface ShipOptions extends Options<"apply"> {
  /** For a caller that may not run commands, as a hook is one. */
  withoutHooks?: boolean;
}

/** For advice that repeats the request. */
export function applyFlags({ commit, branch, pr, prove }: ShipOptions): ApplyFlags {
  return { prove: prove || undefined, commit: commit || undefined, branch, pr: pr || undefined };
}
