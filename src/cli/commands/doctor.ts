import { EXIT } from "../../errors.ts";
import { HOSTS_AND_SETTINGS } from "../../operations/hosts.ts";
import { word } from "../../render/advice.ts";
import { paint } from "../../render/colors.ts";
import type { Check } from "../../setup/doctor/check.ts";
import { doctor } from "../../setup/doctor/doctor.ts";
import { table } from "../../text/layout.ts";
import { oneLine } from "../../text/printable.ts";
import { command } from "../command.ts";

const healthy = (checks: Check[]): boolean => checks.every(({ status }) => status !== "problem");

function rowsOf({ name, status, detail, fix }: Check): string[][] {
  const marks = {
    ok: paint.green("✓"),
    info: paint.dim("·"),
    warning: paint.yellow("!"),
    problem: paint.red("✗"),
  };
  const advice = fix ? [["", `${status === "info" ? "To use it" : "Fix"}: ${oneLine(word(fix), 1000)}`]] : [];
  return [[`${marks[status]} ${name}`, oneLine(detail, 1000)], ...advice];
}

export default {
  doctor: command(HOSTS_AND_SETTINGS.doctor, {
    standalone: true,
    run: ({ cwd, flags }) => doctor({ cwd, ...flags }),
    text: (checks) => table(checks.flatMap(rowsOf)),
    json: (checks) => ({ ok: healthy(checks), checks }),
    exit: (checks) => (healthy(checks) ? EXIT.ok : EXIT.failed),
  }),
};
