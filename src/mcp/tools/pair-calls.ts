import { ClaudorError } from "../../errors.ts";
import { type AskOptions, ask } from "../../features/ask/ask.ts";
import { acknowledge, pause, resume } from "../../features/pair/continuous/controls.ts";
import { catchUp, pairStatus } from "../../features/pair/continuous/status.ts";
import { turnOff, turnOn } from "../../features/pair/continuous/switch.ts";
import { endPairing } from "../../features/pair/end-pairing.ts";
import { sendToPairing, startPairing } from "../../features/pair/on-demand.ts";
import { reportText } from "../../render/pair/report.ts";
import { statusText, turnedOffText } from "../../render/pair/status.ts";
import { refuseStrayOptions } from "../refusals.ts";
import { replyToStart } from "../started.ts";
import type { Call } from "../tool.ts";

type Shared = Pick<AskOptions, "agent" | "harness" | "model" | "effort" | "files" | "include">;

interface PairArgs extends Shared {
  text?: string;
  id?: string;
  gate?: boolean;
  wait?: boolean;
  yes?: boolean;
}

interface Action {
  takes: (keyof PairArgs)[];
  run(args: PairArgs & Call["caller"] & { text: string }, call: Call): Promise<string>;
}

const ROUTE = ["agent", "harness", "model", "effort"] as const;

const ACTIONS = {
  start: {
    takes: ["text", ...ROUTE, "files", "include", "yes"],
    run: async (args, call) => replyToStart(await startPairing(args.text, withConsent(args)), call, true),
  },
  send: {
    takes: ["text", "id", ...ROUTE, "files", "include"],
    run: async (args, call) => replyToStart(await sendToPairing(args.text, args), call, true),
  },
  end: { takes: ["id"], run: async (args) => reportText(await endPairing(args)) },
  status: {
    takes: ["wait"],
    run: async (args, { over }) => statusText(await (args.wait ? catchUp(args, over) : pairStatus(args))),
  },
  on: {
    takes: ["text", ...ROUTE, "include", "gate", "yes"],
    run: async (args) => statusText(await turnOn({ ...withConsent(args), context: args.text })),
  },
  off: { takes: [], run: async (args) => turnedOffText(await turnOff(args)) },
  pause: { takes: [], run: async (args) => (await pause(args)).message },
  resume: { takes: [], run: async (args) => resume(args).message },
  ack: { takes: ["id", "text"], run: async (args) => acknowledge(args.id ?? "", args.text, args).message },
} satisfies Record<string, Action>;

export async function askCall(
  { question, ...options }: Shared & { question: string; session?: string },
  call: Call,
): Promise<string> {
  return replyToStart(await ask(question, { ...options, ...call.caller }), call, true);
}

export async function pairCall(
  { action, ...args }: PairArgs & { action: keyof typeof ACTIONS },
  call: Call,
): Promise<string> {
  const { takes, run }: Action = ACTIONS[action];
  refuseStrayOptions(`The action ${action}`, args, takes);
  try {
    return await run({ text: "", ...args, ...call.caller }, call);
  } catch (error) {
    if (!(error instanceof ClaudorError && "consent" in error.extra)) throw error;
    return `${error.message}\n\n${error.extra.consent}\n\nShow the user these terms. If they agree, repeat with yes: true.`;
  }
}

function withConsent<Args extends PairArgs>(args: Args) {
  return { ...args, askConsent: () => args.yes || null };
}
