import { isatty } from "node:tty";
import { EXIT, usageError } from "../../errors.ts";
import { HOSTS_AND_SETTINGS } from "../../operations/hosts.ts";
import { checksText } from "../../render/setup.ts";
import type { Check } from "../../setup/doctor/check.ts";
import { doctor } from "../../setup/doctor/doctor.ts";
import { command } from "../command.ts";
import { tell } from "../output.ts";

const healthy = (checks: Check[]): boolean => checks.every(({ status }) => status !== "problem");

export default {
  doctor: command(HOSTS_AND_SETTINGS.doctor, {
    standalone: true,
    run: ({ cwd, flags, json }) =>
      doctor({
        cwd,
        ...flags,
        onStep: (name) => tell(`Trying ${name}`),
        confirm(agents, turns) {
          tell(`This spends up to ${turns} small turns of each of: ${agents.join(", ")}.`);
          if (flags.yes) return true;
          if (json || !isatty(0))
            throw usageError("Nothing was spent, since there is no terminal to ask on.", "Add --yes.");
          return confirm("Go on?");
        },
      }),
    text: checksText,
    json: (checks) => ({ ok: healthy(checks), checks }),
    exit: (checks) => (healthy(checks) ? EXIT.ok : EXIT.failed),
  }),
};
