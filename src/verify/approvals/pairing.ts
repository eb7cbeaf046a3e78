// A pairing reviews a change piece by piece. This enters each turn in the record.

import { repoOf } from "../../jobs/change/job-workspace.ts";
import type { Job } from "../../jobs/job.ts";
import type { Review } from "../../jobs/review.ts";
import type { ReviewOrder } from "../review/kind.ts";
import { fingerprinter } from "../scope.ts";
import { wasAnswered } from "./coverage.ts";
import { judgementOf } from "./note.ts";
import { trackFindings } from "./open-findings.ts";
import { papersOf, readApprovals, saveJudgement } from "./record.ts";

export async function notePairingTurn(
  job: Job,
  review: Review,
  { pairing = job.thread, from, to, head, given, settles }: NonNullable<ReviewOrder["turn"]>,
): Promise<void> {
  // A finding holds however little was read. An approval of a part is none of the files.
  if (review.verdict === "BLOCKED" || (review.verdict === "APPROVED" && !from)) return;
  const repo = await repoOf(job);
  const record = readApprovals(repo);
  const turn = await judgementOf(fingerprinter(repo, papersOf(repo, record)), {
    by: "pairing",
    asker: pairing,
    job: job.id,
    at: new Date().toISOString(),
    base: from ?? to,
    tree: to,
    commit: from ? (review.scope?.base ?? null) : null,
    head,
    given,
    review,
    allowUnverified: false,
  });
  // A turn that had every open finding before it speaks for the turns that led to it.
  for (const earlier of settles ? record.judgements.toReversed() : []) {
    if (earlier.asker !== pairing || earlier.to !== turn.from || !earlier.review) continue;
    // One that was turned off and on again has forgotten what it found before.
    if (!wasAnswered(earlier, [turn, ...record.judgements.filter(({ asker }) => asker === pairing)]))
      continue;
    const limitations = [...new Set([...earlier.review.limitations, ...(turn.review?.limitations ?? [])])];
    const independence =
      earlier.review.independence === "unverified" ? "unverified" : turn.review?.independence;
    Object.assign(turn, {
      from: earlier.from,
      commit: earlier.commit,
      review: { ...review, limitations, independence },
    });
  }
  saveJudgement(repo, await trackFindings(repo, turn, from ?? to));
}
