import { usageSummary } from "../render/facts.ts";
import { failureText } from "../render/failure.ts";
import { reviewText } from "../render/review.ts";
import { routeText } from "../render/route.ts";
import { indent, lines } from "../render/table.ts";
import { paragraphs } from "../review/prompts.ts";
import { plural } from "../text/count.ts";
import { oneLine, printable } from "../text/printable.ts";
import type { PairingReport } from "./end-pairing.ts";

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
