import { EXIT } from "../../errors.ts";
import type { Terms } from "../../features/pair/consent.ts";
import type { Controlled } from "../../features/pair/continuous/controls.ts";
import { PAIR } from "../../operations/pair.ts";
import { reportText } from "../../render/pair/report.ts";
import { controlledText, statusText, turnedOffText } from "../../render/pair/status.ts";
import { command } from "../command.ts";
import { consentFrom } from "../consent.ts";
import { readInput } from "../read-input.ts";
import { startedJobOutput, waitIf } from "../started-job.ts";

const onDemand = () => import("../../features/pair/on-demand.ts");
const switching = () => import("../../features/pair/continuous/switch.ts");
const controls = () => import("../../features/pair/continuous/controls.ts");

const inWords = async (terms: Terms) => (await import("../../render/pair/terms.ts")).termsText(terms);

const controlledOutput = {
  text: controlledText,
  json: (done: Controlled): unknown => ({ message: controlledText(done) }),
};

export default {
  ask: command(PAIR.ask, {
    async run({ args, flags, cwd }) {
      const { ask } = await import("../../features/ask/ask.ts");
      const question = await readInput(args, undefined, "The question");
      return waitIf(!flags.background, await ask(question, { ...flags, cwd }));
    },
    ...startedJobOutput,
  }),

  "pair start": command(PAIR["pair start"], {
    // Without consent, not even the store is made.
    standalone: true,
    async run({ args, flags, cwd }) {
      const { requireModelAndEffort, startPairing } = await onDemand();
      requireModelAndEffort(flags);
      const task = await readInput(args, undefined, "The task");
      const options = { ...flags, cwd, askConsent: consentFrom(flags.yes, inWords) };
      return waitIf(!flags.background, await startPairing(task, options));
    },
    ...startedJobOutput,
  }),

  "pair send": command(PAIR["pair send"], {
    async run({ args, flags, cwd }) {
      const message = await readInput(args, undefined, "The message");
      return waitIf(!flags.background, await (await onDemand()).sendToPairing(message, { ...flags, cwd }));
    },
    ...startedJobOutput,
  }),

  "pair end": command(PAIR["pair end"], {
    run: async ({ flags, cwd }) =>
      (await import("../../features/pair/end-pairing.ts")).endPairing({ ...flags, cwd }),
    text: reportText,
    exit: ({ outcome }) => (outcome === "completed" ? EXIT.ok : EXIT.failed),
  }),

  "pair on": command(PAIR["pair on"], {
    async run({ args, flags, cwd }) {
      const context = await readInput(args, undefined, "The context");
      return (await switching()).turnOn({
        ...flags,
        context,
        cwd,
        askConsent: consentFrom(flags.yes, inWords),
      });
    },
    text: statusText,
  }),

  "pair off": command(PAIR["pair off"], {
    run: async ({ cwd }) => (await switching()).turnOff({ cwd }),
    text: turnedOffText,
  }),

  "pair pause": command(PAIR["pair pause"], {
    run: async ({ flags, cwd }) => (await controls()).pause({ ...flags, cwd }),
    ...controlledOutput,
  }),

  "pair resume": command(PAIR["pair resume"], {
    run: async ({ flags, cwd }) => (await controls()).resume({ ...flags, cwd }),
    ...controlledOutput,
  }),

  "pair ack": command(PAIR["pair ack"], {
    run: async ({ args: [id = "", ...words], flags, cwd }) =>
      (await controls()).acknowledge(id, await readInput(words, undefined, "The reason"), { ...flags, cwd }),
    ...controlledOutput,
  }),

  "pair status": command(PAIR["pair status"], {
    async run({ flags, cwd }) {
      const { catchUp, pairStatus } = await import("../../features/pair/continuous/status.ts");
      return (flags.wait ? catchUp : pairStatus)({ ...flags, cwd });
    },
    text: statusText,
    exit({ findings, failures, state }, { flags }) {
      if (!flags.wait) return EXIT.ok;
      if (findings.some(({ severity }) => severity === "high")) return EXIT.no;
      return failures > 0 || state === "broken" ? EXIT.failed : EXIT.ok;
    },
  }),
};
