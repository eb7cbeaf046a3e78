// Settles what a review will be sent, and whether it can be held at all, before any reviewer starts.
import { inCliWords } from "../../advice.ts";
import { readTask } from "../../jobs/run/context.ts";
import type { JobOptions } from "../../jobs/run/start.ts";
import { filterChange, hasText } from "../sending/filter.ts";
import { hideSecrets } from "../sending/hide-values.ts";
import { knownSecrets } from "../sending/known-secrets.ts";
import { splitIntoParts } from "../sending/parts.ts";
import { background } from "./background.ts";
import type { ReviewOrder } from "./kind.ts";
import { goalNote, METHOD, paragraphs } from "./prompts.ts";

export const NOTHING_SENT = "Nothing of this change may be sent. Read it yourself.";

/** Filters the change, and adds to the prompt what is known about it. A panel does that once for all its members. */
export async function prepareReview(
  order: ReviewOrder,
  {
    cwd,
    source,
    settings,
    task,
    parent,
  }: Pick<JobOptions, "cwd" | "source" | "settings" | "task" | "parent">,
): Promise<{ order: ReviewOrder; task: string }> {
  if (order.parts !== undefined) return { order, task };
  const goal = order.goal ?? (parent?.kind === "loop" && readTask(parent));
  const diff = order.diff && { ...order.diff, head: source?.snapshot.head ?? undefined };
  const secrets = knownSecrets(source?.repo ?? { cwd }, diff && [diff.from, diff.to]);
  const [keys, change] = await Promise.all([
    secrets,
    source && diff && filterChange(source.repo, { ...diff, secrets }),
  ]);
  const asked = hideSecrets(paragraphs(task, goal && goalNote(goal)), keys);
  if (!source || !change) return { order: { ...order, parts: 1 }, task: asked };

  const leftOut = [...(order.leftOut ?? []), ...change.leftOut];
  const parts = splitIntoParts(change.patches).length;
  const unapprovable = leftOut.length > 0 && !hasText(change) && order.besides !== "files";
  const blocked = unapprovable && !order.besides ? NOTHING_SENT : overCap(parts, settings.get("reviewParts"));
  return {
    order: { ...order, diff, leftOut, parts, blocked, unapprovable },
    task: paragraphs(asked, METHOD, hideSecrets(await background(source, order, change), keys)),
  };
}

function overCap(parts: number, cap: number): string | undefined {
  if (parts <= cap) return undefined;
  const raise = inCliWords({ op: "config", key: "reviewParts", value: String(parts) });
  return `This change needs ${parts} parts, and the cap is ${cap}, so no reviewer was asked. Review less at a time, or run: ${raise}`;
}
