import { isatty } from "node:tty";
import { EXIT, usageError } from "../../errors.ts";
import { type Findings, init, isSound, type Question } from "../../features/init/init.ts";
import { HOSTS_AND_SETTINGS } from "../../operations/hosts.ts";
import { checkoutText, copyText, outcomeText, planText, WHAT_YES_DOES } from "../../render/init.ts";
import { command } from "../command.ts";
import { followOwn } from "../follow.ts";
import { print, tell } from "../output.ts";

const QUESTIONS: Record<Question, (findings: Findings) => string> = {
  copy: () => "Run the proof in a copy of the project?",
  checkout: () => "Run it in your checkout, to compare?",
  save: ({ changes }) => `Save ${Object.keys(changes).join(", ")} to this repository's git config?`,
};

export default {
  init: command(HOSTS_AND_SETTINGS.init, {
    verbatim: true,
    async run({ flags, cwd, json }) {
      const shown = new Set([""]);
      async function showNews(findings: Findings): Promise<void> {
        for (const text of [planText(findings), copyText(findings), checkoutText(findings)]) {
          if (!shown.has(text)) await (json ? tell : print)(`${text}\n`);
          shown.add(text);
        }
      }
      async function ask(question: Question, findings: Findings): Promise<boolean> {
        await showNews(findings);
        if (flags.yes) return true;
        if (!json && isatty(0)) return confirm(QUESTIONS[question](findings));
        throw usageError("Nothing was run or saved, since there is no terminal to ask on.", WHAT_YES_DOES);
      }
      const findings = await init({ ...flags, cwd, ask, follow: followOwn });
      await showNews(findings);
      return findings;
    },
    text: outcomeText,
    exit: ({ copy, changes, saved }) =>
      isSound(copy) && (saved || Object.keys(changes).length === 0) ? EXIT.ok : EXIT.no,
  }),
};
