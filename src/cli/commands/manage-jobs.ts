import { existsSync, readdirSync } from "node:fs";
import { isatty } from "node:tty";
import { ClaudorError, usageError } from "../../errors.ts";
import { findJob, markCancelSeen } from "../../jobs/find.ts";
import { spendingSince } from "../../jobs/history.ts";
import { quotaOf } from "../../jobs/quota.ts";
import { reapActiveJobs } from "../../jobs/run/reap.ts";
import { JOBS } from "../../operations/jobs.ts";
import {
  appliedText,
  cancelledText,
  discardedText,
  prunedText,
  pullRequestText,
  undoneText,
} from "../../render/job/actions.ts";
import { publicJob } from "../../render/job/json.ts";
import { spendingText } from "../../render/job/spending.ts";
import { savedFolder, stateHome } from "../../store/paths.ts";
import { parseDuration } from "../../text/duration.ts";
import { command } from "../command.ts";
import { onTerminal, say, tell } from "../output.ts";

export default {
  apply: command(JOBS.apply, {
    async run({ args, flags, cwd, json }) {
      const { applyJobs } = await import("../../features/landing/apply.ts");
      const interrupted = new AbortController();
      const cancelled = new ClaudorError("cancelled", "It was interrupted.", { fix: "Run it again." });
      process.once("SIGINT", () => interrupted.abort(cancelled));
      let told = "";
      return applyJobs(args, {
        ...flags,
        cwd,
        signal: interrupted.signal,
        onPhase({ id }, phase) {
          const line = `${id}: ${phase}`;
          if (phase !== "applying" && line !== told) tell(line);
          told = line;
        },
        onLanded: (job) => (json ? undefined : say(appliedText(job, { ...flags, cwd }))),
      });
    },
    text: (jobs, { flags }) => (flags.pr && !flags.check ? pullRequestText(jobs) : null),
    json: (jobs, { args }) => (args.length === 1 ? jobs.map(publicJob)[0] : jobs.map(publicJob)),
  }),

  undo: command(JOBS.undo, {
    run: async ({ args: [id = ""], cwd }) =>
      (await import("../../jobs/change/undo.ts")).undoJob(await findJob(id, cwd), { cwd }),
    text: undoneText,
    json: publicJob,
  }),

  discard: command(JOBS.discard, {
    async run({ args, cwd }) {
      const { discardJobs } = await import("../../jobs/change/discard.ts");
      return discardJobs(await Promise.all(args.map((id) => findJob(id, cwd))));
    },
    text: discardedText,
    json: (jobs, { args }) => (args.length === 1 ? jobs.map(publicJob)[0] : jobs.map(publicJob)),
  }),

  cancel: command(JOBS.cancel, {
    async run({ args: [id = ""], cwd }) {
      const { cancelJob } = await import("../../jobs/run/cancel.ts");
      return markCancelSeen(await cancelJob((await findJob(id, cwd)).id));
    },
    text: cancelledText,
    json: publicJob,
  }),

  watch: command(JOBS.watch, {
    async run({ flags, cwd, json }) {
      if (json || !onTerminal() || !isatty(0)) throw usageError("watch needs a terminal.", "claudor status");
      return (await import("../watch/board.ts")).runBoard({ cwd, all: !!flags.all });
    },
    text: () => null,
  }),

  usage: command(JOBS.usage, {
    async run({ flags: { since = "7d" } }) {
      const start = Date.now() - parseDuration(since, "--since");
      await reapActiveJobs();
      return spendingSince(start).map((row) => ({ ...row, quota: quotaOf(row.agent) }));
    },
    text: (spending, { flags: { since = "7d" } }) =>
      spending.length > 0 ? spendingText(spending) : `No job ended in the last ${since}.`,
  }),

  prune: command(JOBS.prune, {
    async run({ flags: { all, olderThan }, cwd }) {
      const { pruneExpired, pruneJobs } = await import("../../jobs/change/prune.ts");
      const { emptyTrash, trashFolder } = await import("../../jobs/change/job-workspace.ts");
      const { diskUsage } = await import("../../store/disk.ts");
      const { loadSettings } = await import("../../config/settings.ts");
      const age = all ? 0 : olderThan === undefined ? null : parseDuration(olderThan, "--older-than");
      // A bad value here gets its message; pruning only passes over such a repository.
      const settings = await loadSettings(cwd);
      for (const key of ["pruneDays", "cacheSize"] as const) settings.get(key);
      await reapActiveJobs();
      const before = diskUsage(stateHome());
      const pruned = await (age === null ? pruneExpired() : pruneJobs(Date.now() - age));
      await (await import("../../git/collect.ts")).collectStores({ thorough: true });
      emptyTrash();
      return {
        pruned,
        // Whoever else is emptying the trash finishes the job.
        freed_bytes: Math.max(0, before - diskUsage(stateHome()) + diskUsage(trashFolder())),
        saved: existsSync(savedFolder()) && readdirSync(savedFolder()).length > 0 ? savedFolder() : undefined,
      };
    },
    text: prunedText,
  }),
};
