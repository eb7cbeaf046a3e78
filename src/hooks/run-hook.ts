import { noteFault, noteHookRun } from "../setup/hook-health.ts";
import { announceJobs, awaitJobs } from "./announce.ts";
import {
  encodeReplies,
  type HookEvent,
  markedRoots,
  type Reply,
  type Responder,
  readEvent,
} from "./event.ts";
import { followHandoff } from "./handoff.ts";
import { parsePayload, readInput } from "./payload.ts";

const pairing = async (event: HookEvent) => (markedRoots(event).length > 0 ? import("./pairing.ts") : null);
const followPairing: Responder = async (event) => (await pairing(event))?.followPairing(event);
const awaitPairing: typeof awaitJobs = async (event, signal) =>
  (await pairing(event))?.awaitPairing(event, signal);

/** Each runs on every event, so it must find out cheaply that it has nothing to say, and load the rest late. */
const RESPONDERS: Responder[] = [followPairing, followHandoff, announceJobs];

/** With this exit code, Claude Code starts a turn and gives the model what the hook wrote to stderr. */
const WAKE = 2;

/** Returns the exit code. A fault never reaches the host: it is left for `doctor`. */
export async function runHook({ wait }: { wait?: boolean }): Promise<number> {
  if (process.env.CLAUDOR_JOB) return 0;
  try {
    const event = readEvent(parsePayload(readInput()));
    if (wait) return await wake(event);
    noteHookRun(event.session.host, event.name);
    const output = await (event.moment === "plan" ? (await import("./plan-mode.ts")).answerPlan : respond)(
      event,
    );
    if (output) console.log(JSON.stringify(output));
  } catch (error) {
    noteFault("hook", error);
  }
  return 0;
}

async function wake(event: HookEvent): Promise<number> {
  const woken = new AbortController();
  const texts = [awaitJobs, awaitPairing].map(async (wait) => {
    const text = await wait(event, woken.signal).catch((error) => noteFault("hook", error));
    if (text) woken.abort();
    return text;
  });
  // The other is awaited too, since it may have marked its own news as delivered.
  const text = (await Promise.all(texts)).filter(Boolean).join("\n\n");
  if (!text) return 0;
  await Bun.write(Bun.stderr, `${text}\n`);
  return WAKE;
}

async function respond(event: HookEvent): Promise<object | null> {
  const replies: Reply[] = [];
  for (const responder of RESPONDERS) {
    try {
      replies.push((await responder(event)) ?? {});
    } catch (error) {
      // What the others have marked as delivered must still go out.
      noteFault("hook", error);
    }
  }
  return encodeReplies(event, replies);
}
