import { findJob } from "../../jobs/find.ts";
import { JOBS } from "../../operations/jobs.ts";
import { publicJob } from "../../render/job/json.ts";
import { command } from "../command.ts";
import { readInput } from "../read-input.ts";
import { onBudget, startedJobOutput, waitIf } from "../started-job.ts";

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
      const job = await findJob(id, cwd);
      const text = await readInput(words, flags.file, "The text");
      return waitIf(flags.wait, await resumeJob(job, text, { ...flags, cwd, onBudget }));
    },
    ...startedJobOutput,
  }),

  steer: command(JOBS.steer, {
    async run({ args: [id = "", ...words], flags, cwd }) {
      const { steerJob } = await import("../../features/steer/steer.ts");
      const text = await readInput(words, flags.file, "The correction");
      return steerJob(await findJob(id, cwd), text);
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
