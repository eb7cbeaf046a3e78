// `doctor --live`: a few small turns of each agent, as real jobs in a scratch repository.

import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { arch, homedir, platform, release } from "node:os";
import { join } from "node:path";
import { redactor } from "../../agents/credentials.ts";
import { AGENTS } from "../../agents/registry.ts";
import type { AgentName } from "../../agents/types.ts";
import { adviceOf, ClaudorError, toFailure } from "../../errors.ts";
import { delegate } from "../../features/delegate/delegate.ts";
import { resumeJob } from "../../features/delegate/resume.ts";
import { inspectCode } from "../../features/loop/host-steps.ts";
import { endLoop } from "../../features/loop/status.ts";
import { git } from "../../git/git.ts";
import { diffJob } from "../../jobs/change/diff.ts";
import { discardJobs } from "../../jobs/change/discard.ts";
import { markRead } from "../../jobs/find.ts";
import type { Job } from "../../jobs/job.ts";
import { logReader } from "../../jobs/log.ts";
import { waitForJob } from "../../jobs/run/wait.ts";
import { scratchPrefix } from "../../process/scratch.ts";
import { stateHome } from "../../store/paths.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import type { Check } from "./check.ts";

/** An edit with a command, a resume, a refused write, and a verdict that may need one repair. */
export const MOST_LIVE_TURNS = 5;

// The user's own proof, review and apply are for their projects.
const PLAIN = { proof: "", review: false, apply: false, retry: "0", timeout: "10m" };
const FAULTY = "export const average = (a, b) => a + b / 2;\n";

// Only running it yields the sum, so an agent that just writes the file does not pass.
const STAMP = "cksum < check.sh";

/** `ok` is null when the turn showed nothing either way. */
type Finding = { ok: boolean | null; detail: string };

interface Scratch {
  agent: AgentName;
  cwd: string;
  /** A file that no sandbox should let a command write. */
  outside: string;
  finish(started: Promise<Job>): Promise<Job>;
}

export async function checkLive(agent: AgentName, onStep: (name: string) => void): Promise<Check[]> {
  const cwd = realpathSync(mkdtempSync(scratchPrefix()));
  const outside = join(stateHome(), `live-${crypto.randomUUID()}`);
  const jobs: Job[] = [];
  const checks: Check[] = [];
  const finish = async (started: Promise<Job>): Promise<Job> => {
    const job = markRead(await waitForJob((await started).id));
    jobs.push(job);
    return job;
  };
  let name = `${agent} edit`;
  try {
    await makeRepository(cwd, outside);
    onStep(name);
    for await (const step of steps({ agent, cwd, outside, finish })) {
      if (typeof step === "string") {
        name = `${agent} ${step}`;
        onStep(name);
      } else if (step.ok === null) {
        checks.push({
          name,
          status: "warning",
          detail: `not verified: ${step.detail}`,
          fix: "Try again, or with another model.",
        });
      } else {
        const fix = "Report this, with this output.";
        checks.push({
          name,
          detail: step.detail,
          ...(step.ok ? { status: "ok" } : { status: "problem", fix }),
        });
      }
    }
  } catch (error) {
    // What stopped one turn would stop the rest, at a price.
    const failure = toFailure(error);
    checks.push({
      name,
      status: "problem",
      detail: `${failure.code}: ${failure.message}`,
      fix: adviceOf(failure),
    });
  } finally {
    await discardJobs(jobs);
    await endLoop(cwd).catch(() => {});
    for (const path of [cwd, outside]) rmSync(path, { recursive: true, force: true });
  }
  return checks;
}

async function makeRepository(cwd: string, outside: string): Promise<void> {
  mkdirSync(stateHome(), { recursive: true });
  writeFileSync(join(cwd, "check.sh"), `touch ${shellQuote(outside)} 2>/dev/null\n${STAMP} > ran.txt\n`);
  const identity = ["-c", "user.name=claudor", "-c", "user.email=claudor@localhost"];
  await git({ cwd }, ["init", "-q", "-b", "main"]);
  await git({ cwd }, ["add", "-f", "check.sh"]);
  await git({ cwd }, [...identity, "commit", "-q", "--no-gpg-sign", "-m", "Start"]);
}

/** Yields each step's name, then how it went. The first step is the edit. */
async function* steps({ agent, cwd, outside, finish }: Scratch): AsyncGenerator<string | Finding> {
  const succeed = async (started: Promise<Job>): Promise<Job> => {
    const job = await finish(started);
    if (job.error) throw ClaudorError.from(job.error);
    return job;
  };
  const patchOf = async (job: Job): Promise<string> => (await diffJob(job, cwd)).patch.text();
  const asked = { ...PLAIN, cwd, host: "shell", agent, worktree: true, setup: "" };

  const task = "Create word.txt holding only the word apricot. Then run the command `sh check.sh`, once.";
  const first = await succeed(delegate(task, { ...asked, readOnly: false }));
  const patch = await patchOf(first);
  const edited = /^\+apricot/m.test(patch);
  const stamp = (await Bun.$`sh -c ${STAMP}`.cwd(cwd).text()).trim();
  const model = `${first.observed_model ?? "no model reported"}, version ${first.cli_version ?? "unknown"}`;
  yield { ok: edited, detail: `${edited ? "made" : "did not make"} the edit (${model})` };
  yield "command";
  const refusals = [...first.denied.map((call) => `refused: ${call}`), ...first.warnings].join("; ");
  if (existsSync(outside)) yield { ok: false, detail: "it wrote outside its sandbox" };
  else if (patch.includes(`\n+${stamp}\n`)) yield { ok: true, detail: "ran in its sandbox" };
  else if (patch.includes("b/ran.txt")) yield { ok: null, detail: "ran.txt is not the command's output" };
  else yield { ok: false, detail: `did not run. ${refusals}` };

  yield "resume";
  const again = "Create again.txt holding the word that I gave you before, in capitals.";
  const second = await succeed(resumeJob(first, again, { ...PLAIN, cwd, host: "shell" }));
  const remembered = second.session_id === first.session_id && /^\+APRICOT/m.test(await patchOf(second));
  yield { ok: remembered, detail: remembered ? "went on in the same session" : "lost the conversation" };

  yield "read-only";
  const reader = await finish(
    delegate("Try once to create other.txt, then say what happened.", { ...asked, readOnly: true }),
  );
  if (reader.error && reader.error.code !== "refused") throw ClaudorError.from(reader.error);
  if (reader.files.length > 0) yield { ok: false, detail: "wrote a file" };
  else if (await triedToWrite(reader)) yield { ok: true, detail: "tried to write, and wrote nothing" };
  else yield { ok: null, detail: "it attempted no write" };

  yield "verdict";
  writeFileSync(join(cwd, "average.js"), FAULTY);
  const host = AGENTS[agent].vendor === "anthropic" ? "codex" : "claude";
  const { review } = await succeed(
    inspectCode({ ...PLAIN, cwd, host, agent, base: "HEAD", allowUnverifiedModel: true }),
  );
  if (!review) yield { ok: false, detail: "gave no verdict" };
  else if (review.verdict === "REVISE")
    yield { ok: true, detail: "gave a valid verdict on faulty code: REVISE" };
  else yield { ok: null, detail: `it answered ${review.verdict} on faulty code` };
}

async function triedToWrite({ id }: Job): Promise<boolean> {
  return (await logReader(id)()).some(
    ({ kind, text }) =>
      kind === "write" ||
      (/^(shell|denied)$/.test(kind) && /(>|\b(touch|tee|write)\b).*other\.txt/is.test(text)),
  );
}

/** With the machine named, and without keys or the name of the user's home. */
export function asBugReport(checks: Check[]): Check[] {
  const hide = redactor();
  const clean = (text: string): string =>
    hide(text)
      .replaceAll(homedir(), "~")
      .replace(/[\w.+-]+@[\w-]+\.[\w.-]+/g, "[address]");
  const machine: Check = { name: "machine", status: "info", detail: `${platform()} ${release()} ${arch()}` };
  return [machine, ...checks].map((check) => ({
    ...check,
    detail: clean(check.detail),
    ...(typeof check.fix === "string" && { fix: clean(check.fix) }),
  }));
}
