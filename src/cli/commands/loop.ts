import { usageError } from "../../errors.ts";
import { LOOP } from "../../operations/loop.ts";
import { loopStatusText, rolesText } from "../../render/loop.ts";
import { command } from "../command.ts";
import { readInput } from "../read-input.ts";
import { onBudget, startedJobOutput, waitIf } from "../started-job.ts";

const steps = () => import("../../features/loop/host-steps.ts");
const status = () => import("../../features/loop/status.ts");

async function readFeedback(path: string | undefined): Promise<string | undefined> {
  return path === undefined ? undefined : await readInput([], path, "The feedback");
}

export default {
  roles: command(LOOP.roles, {
    standalone: true,
    run: async ({ flags, cwd }) =>
      (await import("../../features/loop/show-roles.ts")).showRoles({ ...flags, cwd }),
    text: rolesText,
  }),

  review: command(LOOP.review, {
    async run({ flags, cwd }) {
      const feedback = await readFeedback(flags.feedback);
      return waitIf(
        !flags.background,
        await (await steps()).reviewPlan({ ...flags, cwd, onBudget, feedback }),
      );
    },
    ...startedJobOutput,
  }),

  build: command(LOOP.build, {
    async run({ flags, cwd }) {
      const feedback = await readFeedback(flags.feedback);
      return waitIf(
        !flags.background,
        await (await steps()).buildPlan({ ...flags, cwd, onBudget, feedback }),
      );
    },
    ...startedJobOutput,
  }),

  proof: command(LOOP.proof, {
    run: async ({ args: [command], flags, cwd }) =>
      waitIf(!flags.background, await (await steps()).runProof({ ...flags, cwd, onBudget, command })),
    ...startedJobOutput,
  }),

  inspect: command(LOOP.inspect, {
    async run({ args, flags, cwd, json }) {
      if (flags.format && (json || flags.background))
        throw usageError("--format does not work with --json or --background.", "Keep one of them.");
      const focus = await readInput(args, undefined, "The focus");
      const { inspect } = await import("../../features/inspect.ts");
      const feedback = await readFeedback(flags.feedback);
      const options = { ...flags, cwd, onBudget, focus, feedback, author: flags.host };
      return waitIf(!flags.background, await inspect(options));
    },
    ...startedJobOutput,
    text: async (started, { flags: { format } }) =>
      format
        ? (await import("../../render/job/formats.ts")).formatted(started.job, format)
        : startedJobOutput.text(started),
  }),

  "loop status": command(LOOP["loop status"], {
    run: async ({ cwd }) => (await status()).loopStatus(cwd),
    text: loopStatusText,
  }),

  "loop start": command(LOOP["loop start"], {
    run: async ({ flags, cwd }) => (await status()).startLoop({ ...flags, cwd }),
    text: loopStatusText,
  }),

  "loop run": command(LOOP["loop run"], {
    async run({ args, flags, cwd }) {
      const { startUnattended } = await import("../../features/loop/unattended/start.ts");
      const goal = await readInput(args, flags.file, "The goal");
      return waitIf(!flags.background, await startUnattended(goal, { ...flags, cwd, onBudget }));
    },
    ...startedJobOutput,
  }),

  "loop end": command(LOOP["loop end"], {
    run: async ({ cwd }) => (await status()).endLoop(cwd),
    text: loopStatusText,
  }),
};
