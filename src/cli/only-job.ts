import { ClaudorError, EXIT } from "../errors.ts";
import { NOTHING_TO_AWAIT } from "../jobs/find.ts";
import { doubtAboutUndoing, jobsThatFit } from "../jobs/fitting.ts";
import { tasksOf } from "../jobs/inbox.ts";
import { isActive, isUnread } from "../jobs/job.ts";
import type { Fit } from "../operations/operation.ts";
import { taskRows } from "../render/job/inbox.ts";
import { oneLine } from "../text/printable.ts";
import { shellQuote } from "../text/shell-quote.ts";
import { tell, terminalWidth, writeError } from "./output.ts";

const NONE: Record<Fit, string> = {
  active: "No job of this checkout is running.",
  applied: "No job's change is applied in this checkout.",
  change: "No job of this checkout has a change that is pending.",
  awaited: "This checkout has no jobs.",
  continued: "This checkout has no jobs.",
  shown: "This checkout has no jobs.",
};

interface Typed {
  name: string;
  /** All that followed the name, which a suggested command must keep. */
  words: string[];
  writes: boolean;
}

/** The id that a command was typed without, which is told to the user. It throws unless exactly one job fits. */
export async function onlyJob({ name, words, writes }: Typed, fit: Fit, cwd: string): Promise<string> {
  const tasks = tasksOf(await jobsThatFit(fit, cwd));
  const [first] = tasks;
  if (!first) throw new ClaudorError("no_job", NONE[fit], { fix: { op: "status" }, exit: EXIT.usage });
  const { job, title, group, trouble } = first;
  // A person can always overrule a no, but only by naming the job.
  const overrules = name === "apply" && writes && group === "needs you";
  const doubt = fit === "applied" && tasks.length === 1 && (await doubtAboutUndoing(job, cwd));
  if (tasks.length === 1 && !overrules && !doubt) {
    tell(oneLine(`Job ${job.id}: ${title}`, 80));
    return job.id;
  }
  if (fit === "awaited" && !tasks.some(({ job }) => isActive(job) || isUnread(job)))
    throw new ClaudorError("no_job", NOTHING_TO_AWAIT, { fix: { op: "status" }, exit: EXIT.usage });
  writeError(`${taskRows(tasks, { width: terminalWidth() }).join("\n")}\n`);
  const cannotLand = overrules && (trouble === "conflict" || !!job.runtime.blockedBy);
  const hasRivals =
    ["change", "active", "continued"].includes(fit) &&
    tasks.slice(1).every(({ job, group }) => group === "finished" || job.parent);
  const naming = (id: string): string => ["claudor", name, id, ...words.map(shellQuote)].join(" ");
  // No id is offered among several, since an agent would paste it.
  const [message, fix] =
    tasks.length > 1
      ? [
          hasRivals
            ? `${name} needs an id, since you dealt with another task more recently.`
            : `${name} fits several jobs.`,
          `Name one: ${naming("ID")}${name === "wait" ? `, or ${naming("--all")}` : ""}`,
        ]
      : [
          doubt ? `The only applied change ${doubt}.` : "The only pending change needs a look first.",
          cannotLand ? `claudor result ${job.id}` : `To ${name} it all the same, name it: ${naming(job.id)}`,
        ];
  const extra = { jobs: tasks.map(({ job }) => job.id) };
  throw new ClaudorError("ambiguous_job", message, { fix, exit: EXIT.usage, extra });
}
