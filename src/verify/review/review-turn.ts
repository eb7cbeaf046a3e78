import { readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { advice } from "../../advice.ts";
import { readsBy } from "../../agents/registry.ts";
import { ClaudorError } from "../../errors.ts";
import { encode } from "../../git/bytes.ts";
import type { Job } from "../../jobs/job.ts";
import { getJob } from "../../jobs/records.ts";
import type { Finding, Review } from "../../jobs/review.ts";
import type { JobContext } from "../../jobs/run/context.ts";
import type { FinishedCall } from "../../jobs/run/live-card.ts";
import type { Takeover } from "../../jobs/run/out-of-usage.ts";
import { takeTurn } from "../../jobs/run/take-turn.ts";
import { countLines } from "../../text/count.ts";
import { isInside, statAt } from "../../workspace/paths.ts";
import { leftOutNotes } from "../sending/filter.ts";
import { hideSecrets } from "../sending/hide-values.ts";
import { isInstructionFile } from "../sending/instruction-files.ts";
import { knownSecrets } from "../sending/known-secrets.ts";
import { checkReviewer, judgeIndependence } from "./independence.ts";
import type { ReviewOrder } from "./kind.ts";
import { earlierNote, paragraphs, proofNote, repairPrompt, VERDICT_RULES } from "./prompts.ts";
import { readRepair, readVerdict, verdictSchema } from "./verdict.ts";

/** Gets a valid verdict from the job's own agent, asking once for a malformed one to be repaired. */
export async function reviewTurn(run: JobContext, prompt: string, order: ReviewOrder): Promise<Review> {
  const schema = verdictSchema();
  const calls: FinishedCall[] = [];
  const leftOut = leftOutNotes(order.leftOut ?? []);
  const notes = paragraphs(
    order.note,
    order.proof && proofNote(order.proof),
    order.earlier && earlierNote(order.earlier),
  );
  let next = paragraphs(
    VERDICT_RULES,
    prompt,
    notes && hideSecrets(notes, await knownSecrets({ cwd: run.job.repo })),
    ...leftOut,
  );
  const whole = next;
  const takeover: Takeover = {
    prompt: () => whole,
    check: (successor) => void (order.anyReviewer || checkReviewer(successor, order.authors, {})),
  };
  for (let unusable: string | null = null; ; ) {
    const reply = await takeTurn(run, next, {
      schema,
      takeover: mayBeReplaced(run.job) ? takeover : undefined,
    });
    calls.push(...reply.calls);
    const independence = order.anyReviewer ? "unverified" : judgeIndependence(run.job, order.authors);
    const reading = unusable === null ? readVerdict(reply.answer) : readRepair(unusable, reply.answer);
    if ("verdict" in reading) {
      const findings = reading.verdict.findings.map((finding) => locate(finding, run.job, order));
      const evidence = order.proof?.evidence;
      const told_evidence = evidence === "altered" || evidence === "blind" ? evidence : undefined;
      return {
        ...reading.verdict,
        findings,
        limitations: [...reading.verdict.limitations, ...leftOut],
        independence,
        files_read: filesRead(run.job, calls),
        told_evidence,
      };
    }
    if (unusable !== null) {
      throw new ClaudorError(
        "bad_verdict",
        `The reviewer gave no usable verdict, twice: ${reading.problem}.`,
        {
          fix: advice`See \`${{ op: "logs", job: null }}\`, then try again or use another model.`,
        },
      );
    }
    run.phase(`asking for a repair: ${reading.problem}`);
    unusable = reply.answer;
    next = repairPrompt(reading.problem);
  }
}

/** A pairing's reviewer was agreed to by name, and a panel's members must stay apart. */
function mayBeReplaced(job: Job): boolean {
  const parent = job.parent ? getJob(job.parent) : null;
  const onPanel = !!parent && "members" in parent.params && parent.params.members.length > 1;
  return job.role !== "pair" && job.role !== "ask" && !onPanel && (!parent || mayBeReplaced(parent));
}

function locate(finding: Finding, job: Job, { document }: ReviewOrder): Finding {
  const root = job.workspace ?? job.repo;
  const full = resolve(root, finding.path);
  const path = isInside(root, full) ? relative(root, full) || "." : finding.path;
  // The copy has these as they were before the change.
  if (isInstructionFile(path)) return { ...finding, path };
  const stats = isInside(root, full) ? statAt(root, encode(path)) : undefined;
  const isDocument = document && (path === document.path || (!stats && document.path.endsWith(`/${path}`)));
  if (!stats && !isDocument) return { ...finding, path, missing: "path" };
  if (finding.line === null) return { ...finding, path };
  const lines = isDocument ? document.lines : stats?.isFile() ? countLines(readFileSync(full, "latin1")) : 0;
  return finding.line > lines ? { ...finding, path, missing: "line" } : { ...finding, path };
}

function filesRead(job: Job, calls: FinishedCall[]): string[] | null {
  if (readsBy(job) !== "tool") return null;
  const root = job.workspace ?? job.repo;
  const read = calls.filter(({ kind, outcome }) => kind === "read" && outcome === "ok");
  return [...new Set(read.map(({ target }) => resolve(root, target).replace(`${root}/`, "")))];
}
