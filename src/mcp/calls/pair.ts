import { ask } from "../../features/ask/ask.ts";
import { acknowledge, pause, resume } from "../../features/pair/continuous/controls.ts";
import { catchUp, pairStatus } from "../../features/pair/continuous/status.ts";
import { turnOff, turnOn } from "../../features/pair/continuous/switch.ts";
import { endPairing } from "../../features/pair/end-pairing.ts";
import { sendToPairing, startPairing } from "../../features/pair/on-demand.ts";
import { reportText } from "../../render/pair/report.ts";
import { controlledText, statusText, turnedOffText } from "../../render/pair/status.ts";
import { termsText } from "../../render/pair/terms.ts";
import { withConsent } from "../consent.ts";
import { replyToStart } from "../started.ts";
import type { Calls } from "../tool.ts";

export default {
  ask: async ({ question, ...options }, call) => replyToStart(await ask(question, options), call, true),

  "pair start": ({ task, ...options }, call) =>
    withConsent(options, termsText, async (askConsent) =>
      replyToStart(await startPairing(task, { ...options, askConsent }), call, true),
    ),

  "pair send": async ({ message, ...options }, call) =>
    replyToStart(await sendToPairing(message, options), call, true),

  "pair end": async (options) => reportText(await endPairing(options)),

  "pair status": async (options, { over }) =>
    statusText(await (options.wait ? catchUp(options, over) : pairStatus(options))),

  "pair on": (options) =>
    withConsent(options, termsText, async (askConsent) =>
      statusText(await turnOn({ ...options, askConsent })),
    ),

  "pair off": async (options) => turnedOffText(await turnOff(options)),

  "pair pause": async (options) => controlledText(await pause(options)),

  "pair resume": async (options) => controlledText(resume(options)),

  "pair ack": async ({ id, reason, ...options }) => controlledText(acknowledge(id, reason, options)),
} satisfies Partial<Calls>;
