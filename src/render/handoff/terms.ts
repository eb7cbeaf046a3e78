// What the user is asked to agree to, before a conversation goes to another vendor.
import { AGENTS } from "../../agents/registry.ts";
import { DIGEST_CHARACTERS } from "../../features/delegate/digest.ts";
import type { HandoffTerms } from "../../features/handoff/handoff.ts";
import { listSome, plural } from "../../text/count.ts";
import { formatDuration } from "../../text/duration.ts";
import { labelled } from "../../text/layout.ts";
import { oneLine, showPath } from "../../text/printable.ts";
import { describeChoice } from "../../verify/review/independence.ts";
import { whoPays } from "../pair/terms.ts";

export function handoffTermsText(terms: HandoffTerms): string {
  const { conversation, uncommitted, worker, reviewer, fallback } = terms;
  const { digest } = conversation;
  const age = formatDuration(Math.max(Date.now() - conversation.writtenAt, 0));
  const size = `${digest.text.length.toLocaleString("en")} characters of at most ${DIGEST_CHARACTERS.toLocaleString("en")}`;
  const others = [
    reviewer && `${describeChoice(reviewer)}, to inspect the change`,
    fallback.length > 0 && `${fallback.join(", then ")}, if the quota runs out`,
  ];
  return labelled({
    From: `Your conversation with ${AGENTS[conversation.host].label}, last active ${age} ago`,
    File: showPath(conversation.transcript),
    Task: oneLine(terms.task),
    To: `${AGENTS[worker.agent].label}${worker.model ? ` (${oneLine(worker.model)})` : ""}`,
    "Also to": others.filter(Boolean).join("; "),
    Quota: whoPays(worker.agent, terms.account),
    Sent: `A digest of ${digest.whole ? "its" : "its newest"} ${plural(digest.steps, "step")}, ${size}: your messages, the replies, and one line for each tool call without its output. Known secrets are hidden.`,
    Files: `The project as it is now${uncommitted.length > 0 ? `, with the uncommitted ${listSome(uncommitted, 5)}` : ""}`,
  });
}
