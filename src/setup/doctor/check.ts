import type { Advice } from "../../advice.ts";
import type { AgentName, Quota } from "../../agents/types.ts";
import { toFailure } from "../../errors.ts";

/** `problem` stops something from working, `warning` limits it, and `info` is neither good nor bad. */
export type Check = {
  name: string;
  detail: string /** In place of a detail. */;
  quota?: { agent: AgentName; known: Quota | null };
} & ({ status: "ok" | "info"; fix?: Advice } | { status: "warning" | "problem"; fix: Advice });

/** One broken part must not hide the others. */
export async function attempt(name: string, look: () => Check[] | Promise<Check[]>): Promise<Check[]> {
  try {
    return await look();
  } catch (error) {
    const { message, fix } = toFailure(error);
    return [{ name, status: "problem", detail: message, fix }];
  }
}
