import { EXIT } from "../../errors.ts";
import { HOSTS_AND_SETTINGS } from "../../operations/hosts.ts";
import { checksText } from "../../render/setup.ts";
import type { Check } from "../../setup/doctor/check.ts";
import { doctor } from "../../setup/doctor/doctor.ts";
import { command } from "../command.ts";

const healthy = (checks: Check[]): boolean => checks.every(({ status }) => status !== "problem");

export default {
  doctor: command(HOSTS_AND_SETTINGS.doctor, {
    standalone: true,
    run: ({ cwd, flags }) => doctor({ cwd, ...flags }),
    text: checksText,
    json: (checks) => ({ ok: healthy(checks), checks }),
    exit: (checks) => (healthy(checks) ? EXIT.ok : EXIT.failed),
  }),
};
