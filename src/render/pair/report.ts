import type { PairingReport } from "../../features/pair/end-pairing.ts";
import { plural } from "../../text/count.ts";
import { indent, lines } from "../../text/layout.ts";
import { oneLine, printable } from "../../text/printable.ts";
import { paragraphs } from "../../verify/review/prompts.ts";
import { failureText } from "../advice.ts";
import { routeText, usageSummary } from "../job/facts.ts";
import { reviewText } from "../review.ts";

export function reportText(report: PairingReport): string {
  const turns = report.turns.map(({ id, title, state, review, warnings, error }, at) =>
    lines(
      oneLine(`Turn ${at + 1} (${id}, ${state}): ${title}`, 80),
      indent(
        lines(
          review && reviewText(review),
          ...warnings.map((warning) => `Note: ${printable(warning)}`),
          error && failureText(error),
        ),
      ),
    ),
  );
  return paragraphs(
    `Pairing ${report.id} ${report.outcome} after ${plural(turns.length, "turn")}.`,
    ...turns,
    lines(routeText(report), `Usage: ${usageSummary(report.usage)}`),
  );
}
