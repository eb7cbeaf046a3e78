// The keys that act on a job. Each calls the function that its command calls, with that one's guards.
import { ClaudorError } from "../../errors.ts";
import { resumeJob } from "../../features/delegate/resume.ts";
import { isTask } from "../../features/delegate/work.ts";
import { applyJobs } from "../../features/landing/apply.ts";
import { steerJob } from "../../features/steer/steer.ts";
import { enterCopy, markOpened, openInEditor } from "../../features/visit/visit.ts";
import { discardJobs } from "../../jobs/change/discard.ts";
import { undoJob } from "../../jobs/change/undo.ts";
import { findJob, markCancelSeen } from "../../jobs/find.ts";
import { hasUnappliedChange, isActive, type Job } from "../../jobs/job.ts";
import { cancelJob } from "../../jobs/run/cancel.ts";
import { triage, triageWords } from "../../jobs/triage.ts";
import {
  appliedText,
  cancelledText,
  discardedText,
  openedText,
  steeredText,
  undoneText,
} from "../../render/job/actions.ts";
import { lines } from "../../text/layout.ts";
import { oneLine, printable } from "../../text/printable.ts";
import type { Screen } from "./screen.ts";

export interface ActionContext {
  cwd: string;
  /** What the user typed, if the action asked. */
  text: string;
  signal: AbortSignal;
  lend: Screen["lend"];
  onProgress(text: string): void;
  /** Goes back to the inbox, with this job selected. */
  show(job: Job): void;
}

export interface Action {
  key: string;
  name: string;
  /** Whether it is what the key does for this job, and worth a hint. */
  fits(job: Job): boolean;
  /** A question for y or n, first. */
  confirm?(job: Job): string | null;
  /** A request for a line of text, first. */
  ask?(job: Job): string;
  /** `seen` is the job as it was on the screen when the key was pressed. */
  run(seen: Job, context: ActionContext): Promise<string>;
}

const canLand = (job: Job): boolean => !isActive(job) && hasUnappliedChange(job);
const canResume = (job: Job): boolean => !isActive(job) && (isTask(job) || !!job.result.adopted);

/** In the order of their hints. Of those that share a key, the last stands in where none fits, and refuses. */
export const ACTIONS: Action[] = [
  {
    key: "s",
    name: "steer",
    fits: (job) => isActive(job) && (isTask(job) || job.kind === "race" || job.kind === "loop"),
    ask: ({ id }) => `Correction for ${id}`,
    run: async ({ id }, { cwd, text }) => steeredText(await steerJob(await findJob(id, cwd), text)),
  },
  {
    key: "s",
    name: "answer",
    fits: (job) => canResume(job) && triage(job).trouble === "question",
    ask: ({ question }) => `${oneLine(question ?? "", 400)}\nYour answer`,
    run: resume,
  },
  {
    key: "a",
    name: "apply",
    fits: canLand,
    confirm: (job) => (objection(job) ? `Apply ${job.id}${objection(job)}?` : null),
    run: (seen, context) => apply(seen, context, {}),
  },
  {
    key: "C",
    name: "commit",
    fits: canLand,
    ask: (job) => `Commit ${job.id}${objection(job)}. Subject, or nothing for the task's`,
    run: (seen, context) => apply(seen, context, { commit: true, message: context.text || undefined }),
  },
  {
    key: "s",
    name: "follow up",
    fits: (job) => canResume(job) && triage(job).trouble !== "question",
    ask: (job) =>
      `What next for ${job.id}${triage(job).trouble ? ", or nothing to have it go on and mend that" : ""}`,
    run: resume,
  },
  {
    key: "c",
    name: "cancel",
    fits: isActive,
    confirm: ({ id }) => `Cancel ${id}?`,
    run: async ({ id }) => cancelledText(markCancelSeen(await cancelJob(id))),
  },
  {
    key: "o",
    name: "open",
    fits: canLand,
    async run({ id }, { cwd, lend }) {
      const job = await enterCopy(await findJob(id, cwd), cwd);
      await markOpened(job, { cwd });
      const inEditor = await lend(() => openInEditor(job));
      return openedText(await findJob(job.id, cwd), inEditor);
    },
  },
  {
    key: "x",
    name: "discard",
    fits: (job) => canLand(job) || triage(job).group === "needs you",
    confirm: ({ id }) => `Discard ${id}?`,
    async run(seen, { cwd, show }) {
      const discarded = await discardJobs([await unchanged(seen, cwd)]);
      if (!seen.parent) show(seen);
      return discardedText(discarded);
    },
  },
  {
    key: "u",
    name: "undo",
    fits: ({ runtime }) => !!runtime.landed,
    confirm: ({ id }) => `Take ${id} out of your checkout?`,
    run: async ({ id }, { cwd }) => undoneText(await undoJob(await findJob(id, cwd), { cwd }), { cwd }),
  },
  {
    key: "A",
    name: "prove and apply",
    fits: (job) => canLand(job) && !!job.proof,
    confirm: (job) => (objection(job) ? `Apply ${job.id} if the merged files pass${objection(job)}?` : null),
    run: (seen, context) => apply(seen, context, { prove: true }),
  },
];

export function actionFor(key: string, job: Job): Action | undefined {
  const bound = ACTIONS.filter((action) => action.key === key);
  return bound.find(({ fits }) => fits(job)) ?? bound.at(-1);
}

/** A person may overrule a no, but not by a slip of the finger. */
function objection(job: Job): string {
  const standing = triage(job);
  const isDoubtful = job.discarded ? job.runtime.passedOver : standing.trouble && job.files.length > 0;
  return isDoubtful && !job.applied ? `, despite: ${triageWords(standing)}` : "";
}

/** What is taken or given up is what the user saw, with the evidence that they saw. */
async function unchanged(seen: Job, cwd: string): Promise<Job> {
  const job = await findJob(seen.id, cwd);
  const isSame = job.tree === seen.tree && triageWords(triage(job)) === triageWords(triage(seen));
  if (isSame || isActive(job)) return job;
  throw new ClaudorError("changed", `Job ${job.id} has changed since you saw it. Nothing was done.`, {
    fix: "Press d to see it as it is now.",
  });
}

async function apply(
  seen: Job,
  { cwd, signal, onProgress, show }: ActionContext,
  flags: { prove?: true; commit?: true; message?: string },
): Promise<string> {
  const { id } = await unchanged(seen, cwd);
  const landed = await applyJobs([id], { ...flags, cwd, signal, onPhase: (_, phase) => onProgress(phase) });
  if (!seen.parent) show(seen);
  return lines(...landed.map((job) => appliedText(job, { ...flags, cwd })));
}

async function resume({ id }: Job, { cwd, text, show }: ActionContext): Promise<string> {
  const job = await resumeJob(await findJob(id, cwd), text, { cwd });
  show(job);
  return lines(`Resumed ${id} as ${job.id}.`, ...job.warnings.map(printable));
}
