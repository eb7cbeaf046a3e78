import type { Job } from "../jobs/job.ts";
import { type PublicJob, publicJob } from "../jobs/outcome.ts";
import { usageSummary } from "../render/facts.ts";
import { failureText } from "../render/failure.ts";
import { resultText } from "../render/job.ts";
import { reviewText } from "../render/review.ts";
import { indent, lines } from "../render/table.ts";
import { paragraphs } from "../review/prompts.ts";
import { plural } from "../text/count.ts";
import { oneLine, printable } from "../text/printable.ts";
import type { PairingReport } from "./end-pairing.ts";
import { wrap } from "./layout.ts";

type RouteFacts = Pick<
  PairingReport,
  "host" | "agent" | "harness" | "effort" | "requested_model" | "observed_model"
>;

/** A job's result, with what was asked for beside what ran. */
export function turnText(job: Job): string {
  // A free answer may hold code, whose lines must stay whole.
  const result = job.role === "ask" ? resultText(job) : wrap(resultText(job));
  return lines(result, routeText(publicJob(job) as PublicJob & RouteFacts));
}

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
  return wrap(
    paragraphs(
      `Pairing ${report.id} ${report.outcome} after ${plural(turns.length, "turn")}.`,
      ...turns,
      lines(routeText(report), `Usage: ${usageSummary(report.usage)}`),
    ),
  );
}

function routeText({ host, agent, harness, effort, requested_model, observed_model }: RouteFacts): string {
  return lines(
    `Route: host ${host}, agent ${agent}, harness ${harness}, effort ${effort ?? "default"}`,
    `Model: requested ${requested_model ?? "default"}, observed ${oneLine(observed_model ?? "none", 40)}`,
  );
}
