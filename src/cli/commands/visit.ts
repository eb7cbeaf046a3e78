import { isatty } from "node:tty";
import { EXIT, type ExitCode, usageError } from "../../errors.ts";
import {
  afterCommand,
  enterCopy,
  type JobWithCopy,
  markOpened,
  openInEditor,
  runInCopy,
  watchCopy,
} from "../../features/visit/visit.ts";
import { findJob } from "../../jobs/find.ts";
import { latestInThread, makerOf } from "../../jobs/records.ts";
import { JOBS } from "../../operations/jobs.ts";
import { conversedText, leftInCopyText, openedText, ranText } from "../../render/job/actions.ts";
import { publicJob } from "../../render/job/json.ts";
import { savedItemText } from "../../render/job/result.ts";
import { command } from "../command.ts";
import { onTerminal, tell } from "../output.ts";

async function enter(id: string, cwd: string): Promise<JobWithCopy> {
  const named = await findJob(id, cwd);
  const known = latestInThread(makerOf(named)).result.saved?.length ?? 0;
  const job = await enterCopy(named, cwd);
  for (const item of job.result.saved?.slice(known) ?? []) tell(savedItemText(job, item));
  if (job.id !== makerOf(named).id)
    tell(`Job ${named.id} was carried on in ${job.id}, whose files these are.`);
  return job;
}

export default {
  run: command(JOBS.run, {
    async run({ args: [id = "", ...argv], cwd, json }) {
      if (json) throw usageError("run prints what its command does, and no JSON.", "Leave out --json.");
      const before = await enter(id, cwd);
      const written = before.runtime.opened ? null : await watchCopy(before, cwd);
      const code = await runInCopy(before, argv);
      if (written) {
        const paths = await written();
        if (paths.length > 0) tell(leftInCopyText(before, paths));
        return code;
      }
      const { job, paths } = await afterCommand(before, cwd);
      if (paths.length > 0) tell(ranText(before, job, paths));
      return code;
    },
    text: () => null,
    exit: (code) => code as ExitCode,
  }),

  open: command(JOBS.open, {
    verbatim: true,
    async run({ args: [id = ""], flags, cwd, json }) {
      if (flags.agent && (json || !onTerminal() || !isatty(0)))
        throw usageError("open --agent needs a terminal, and prints no JSON.", {
          op: "resume",
          job: id,
          example: "what to do next",
        });
      const job = await enter(id, cwd);
      if (flags.agent) {
        const { converse } = await import("../../features/visit/converse.ts");
        const code = await converse(job, { ...flags, cwd }, (text) => tell(`Warning: ${text}`));
        const after = await findJob(job.id, cwd);
        return { job: after, said: conversedText(job, after), code };
      }
      await markOpened(job, { ...flags, cwd });
      // A program that asks for JSON opens the folder its own way.
      const inEditor = !json && (await openInEditor(job));
      return { job: await findJob(job.id, cwd), said: openedText(job, inEditor), code: 0 };
    },
    text: ({ said }) => said,
    exit: ({ code }) => (code === 0 ? EXIT.ok : EXIT.failed),
    json: ({ job }) => publicJob(job),
  }),
};
