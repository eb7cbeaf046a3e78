// People and agents run these all the time, so what only one of them needs is imported when it runs.

import { existsSync } from "node:fs";
import { EXIT, usageError } from "../../errors.ts";
import { allWithPresence, withPresence } from "../../jobs/applied/in-checkout.ts";
import "../../features/kinds.ts";
import { findJob, jobsToAwait, listJobs, markRead, NOTHING_TO_AWAIT } from "../../jobs/find.ts";
import { type Inbox, readInbox } from "../../jobs/inbox.ts";
import type { Job } from "../../jobs/job.ts";
import { type LogEntry, logReader } from "../../jobs/log.ts";
import { exitCodeOf, worstExitCode } from "../../jobs/outcome.ts";
import { JOBS } from "../../operations/jobs.ts";
import { inboxText } from "../../render/job/inbox.ts";
import { publicJob } from "../../render/job/json.ts";
import { logText } from "../../render/job/log.ts";
import { cardText, resultText } from "../../render/job/result.ts";
import { wrap } from "../../render/wrap.ts";
import { jobFile } from "../../store/paths.ts";
import { parseCount } from "../../text/count.ts";
import { parseTimeout } from "../../text/duration.ts";
import { printable } from "../../text/printable.ts";
import { command } from "../command.ts";
import { onTerminal, print, tell, terminalWidth } from "../output.ts";

export default {
  status: command(JOBS.status, {
    verbatim: true,
    async run({ args: [id], flags, cwd, json }): Promise<{ job?: Job; jobs?: Job[]; inbox?: Inbox }> {
      if (id !== undefined) return { job: await withPresence(await findJob(id, cwd)) };
      const limit = flags.limit === undefined ? undefined : parseCount(flags.limit, "--limit");
      const options = { cwd, all: flags.all, limit };
      // Scripts get every job, and people one row for each task.
      return json
        ? { jobs: await allWithPresence(await listJobs(options)) }
        : { inbox: await readInbox(options) };
    },
    text: ({ job, inbox }, { flags }) =>
      (job && wrap(cardText(job), terminalWidth())) ||
      (inbox && inboxText(inbox, { withRepo: flags.all, width: terminalWidth() })) ||
      `No jobs${flags.all ? "" : " in this checkout (--all lists those of others)"}.\nStart one: claudor delegate "what to do"`,
    json: ({ job, jobs }) => (job ? publicJob(job) : jobs?.map(publicJob)),
  }),

  wait: command(JOBS.wait, {
    verbatim: true,
    async run({ args, flags: { all, timeout }, cwd }) {
      const signal =
        timeout === undefined ? undefined : AbortSignal.timeout(parseTimeout(timeout, "--timeout"));
      const ids = await jobsToAwait(args, { all, cwd });
      return allWithPresence(await (await import("../follow.ts")).follow(ids, signal));
    },
    text: (jobs) =>
      jobs.map((job) => resultText(job, { width: terminalWidth() })).join("\n\n\n") || NOTHING_TO_AWAIT,
    json: (jobs, { flags }) =>
      jobs.length === 1 && !flags.all ? jobs.map(publicJob)[0] : jobs.map(publicJob),
    // A host shows any other code of a background command as its failure.
    exit: (jobs, { flags }) =>
      flags.exitZero && worstExitCode(jobs) === EXIT.no ? EXIT.ok : worstExitCode(jobs),
  }),

  result: command(JOBS.result, {
    verbatim: true,
    async run({ args: [id = ""], flags, cwd, json }) {
      if (flags.format && json) throw usageError("--format does not work with --json.", "Keep one of them.");
      return withPresence(markRead(await findJob(id, cwd)));
    },
    text: async (job, { flags: { format } }) =>
      format
        ? (await import("../../render/job/formats.ts")).formatted(job, format)
        : resultText(job, { width: terminalWidth() }),
    json: publicJob,
    exit: exitCodeOf,
  }),

  logs: command(JOBS.logs, {
    verbatim: true,
    async run({ args: [named = ""], flags, cwd, json }): Promise<LogEntry[] | Blob> {
      if (flags.raw && (flags.follow || json))
        throw usageError("--raw does not work with --follow or --json.", "Keep one of them.");
      const { id } = await findJob(named, cwd);
      const transcript = jobFile(id, "transcript");
      if (flags.raw) return existsSync(transcript) ? Bun.file(transcript) : new Blob();
      if (flags.follow) {
        const { followLog } = await import("../../jobs/run/wait.ts");
        await followLog(
          id,
          async (entries) => void (json || (await print(logText(entries, terminalWidth())))),
        );
      }
      return flags.follow && !json ? [] : logReader(id)();
    },
    async text(log) {
      if (Array.isArray(log)) return logText(log, terminalWidth());
      return onTerminal() ? printable(await log.text()) : log;
    },
  }),

  diff: command(JOBS.diff, {
    verbatim: true,
    run: async ({ args: [id = ""], cwd }) =>
      (await import("../../jobs/change/diff.ts")).diffJob(await findJob(id, cwd), cwd),
    async text({ job, patch }, { flags, cwd }) {
      if (flags.stat) return (await import("../../render/job/diff.ts")).statText(job);
      if (job.files.length === 0) tell("No files were changed.");
      if (!onTerminal()) return patch;
      if (patch.size > 0) await (await import("../pager.ts")).showPatch(await patch.text(), cwd);
      return null;
    },
    json: async ({ job, patch }, { flags }) => ({
      ...publicJob(job),
      ...(!flags.stat && { patch: await patch.text() }),
    }),
  }),
};
