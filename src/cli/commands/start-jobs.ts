import { toFailure } from "../../errors.ts";
import "../../features/kinds.ts";
import { findJob } from "../../jobs/find.ts";
import type { Job } from "../../jobs/job.ts";
import { JOBS } from "../../operations/jobs.ts";
import { publicJob } from "../../render/job/json.ts";
import { command } from "../command.ts";
import { readInput } from "../read-input.ts";
import { onBudget, startedJobOutput, waitIf } from "../started-job.ts";

function jobBeforeText(op: "resume" | "steer", id: string, words: string[], cwd: string): Promise<Job> {
  return findJob(id, cwd).catch(async (error) => {
    // Ids have no vowels. Before a quoted text or `-`, the word can only be meant as one.
    const isText = /[aeiou]/i.test(id) && !words.some((each) => each === "-" || /\s/.test(each));
    if (!isText || toFailure(error).code !== "unknown_job") throw error;
    throw await (await import("../guesses.ts")).notAnId(op, [id, ...words], cwd);
  });
}

export default {
  delegate: command(JOBS.delegate, {
    async run({ args, flags, cwd }) {
      const { delegate } = await import("../../features/delegate/delegate.ts");
      const task = await readInput(args, flags.file, "The task");
      return waitIf(flags.wait, await delegate(task, { ...flags, cwd, onBudget }));
    },
    ...startedJobOutput,
  }),

  resume: command(JOBS.resume, {
    async run({ args: [id = "", ...words], flags, cwd }) {
      const { resumeJob } = await import("../../features/delegate/resume.ts");
      const job = await jobBeforeText("resume", id, words, cwd);
      const text = await readInput(words, flags.file, "The text");
      return waitIf(flags.wait, await resumeJob(job, text, { ...flags, cwd, onBudget }));
    },
    ...startedJobOutput,
  }),

  steer: command(JOBS.steer, {
    async run({ args: [id = "", ...words], flags, cwd }) {
      const { steerJob } = await import("../../features/steer/steer.ts");
      const job = await jobBeforeText("steer", id, words, cwd);
      const text = await readInput(words, flags.file, "The correction");
      return steerJob(job, text);
    },
    text: async (steered) => (await import("../../render/job/actions.ts")).steeredText(steered),
    json: ({ job }) => publicJob(job),
  }),

  handoff: command(JOBS.handoff, {
    async run({ args, flags, cwd }) {
      const { handoff } = await import("../../features/handoff/handoff.ts");
      const { handoffTermsText } = await import("../../render/handoff/terms.ts");
      const askConsent = (await import("../consent.ts")).consentFrom(flags.yes, handoffTermsText);
      const text = await readInput(args, flags.file, "The text");
      return waitIf(flags.wait, await handoff(text, { ...flags, cwd, onBudget, askConsent }));
    },
    ...startedJobOutput,
  }),

  race: command(JOBS.race, {
    async run({ args, flags, cwd }) {
      const { race } = await import("../../features/race/race.ts");
      const task = await readInput(args, flags.file, "The task");
      return waitIf(flags.wait, await race(task, { ...flags, cwd, onBudget }));
    },
    ...startedJobOutput,
  }),
};
