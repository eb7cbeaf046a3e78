// What follows when a usage limit stops a session: the offer, or with `handoff=auto` the handoff itself.
import { existsSync } from "node:fs";
import { inCliWords } from "../../advice.ts";
import { classify } from "../../agents/failures.ts";
import { AGENTS } from "../../agents/registry.ts";
import { loadSettings, type Settings } from "../../config/settings.ts";
import { toFailure, usageError } from "../../errors.ts";
import { agentOf } from "../../jobs/job.ts";
import { showOnDesktop } from "../../jobs/notify/desktop.ts";
import { linesBackward } from "../../text/lines-backward.ts";
import { handoff } from "./handoff.ts";

export interface Limit {
  root: string;
  transcript: string;
  /** Claude Code's own words for it. */
  message: string;
}

const TITLE = "claudor: Claude Code hit its limit";
const WRITING_LAG_MS = 2000;

/** Throws if a handoff was due and could not start. The statusline's offer then stands. */
export async function answerLimit({ root, transcript, message }: Limit): Promise<void> {
  const settings = await loadSettings(root);
  const announce = (text: string): Promise<void> => showOnDesktop(settings, TITLE, text);
  const offer = `To let another agent go on, run in ${root}: ${inCliWords({ op: "handoff" })}`;
  try {
    // Too many requests in a minute is over long before another agent could be done.
    if (!isAutomatic(settings) || classify("claude", message, "quota").code === "rate_limit")
      return await announce(offer);
    await untilWritten(transcript);
    const askConsent = async () => ({ shown: "", agreed: true });
    const job = await handoff("", { cwd: root, host: "shell", transcript, askConsent });
    await announce(`${AGENTS[agentOf(job)].label} goes on with the conversation, as job ${job.id}.`);
  } catch (error) {
    await announce(`No handoff was started: ${toFailure(error).message} ${offer}`);
    throw error;
  }
}

/** A repository's own `.claude/settings.json` sets variables for hooks, so no variable can give this consent. */
function isAutomatic(settings: Settings): boolean {
  if (settings.get("handoff") !== "auto") return false;
  const { source, from } = settings.find("handoff") ?? {};
  if (source === "config" && from !== "command") return true;
  throw usageError("handoff=auto counts only in git config, since a repository can set variables.", {
    op: "config",
    key: "handoff",
    value: "auto",
  });
}

/** Claude Code may run the hook before it has written the turn's last lines, which end with the error. */
async function untilWritten(transcript: string): Promise<void> {
  const endsInError = (): boolean =>
    linesBackward(transcript)
      .take(10)
      .some(({ bytes }) => bytes.includes('"isApiErrorMessage":true'));
  const giveUp = Date.now() + WRITING_LAG_MS;
  while (Date.now() < giveUp && !(existsSync(transcript) && endsInError())) await Bun.sleep(50);
}
