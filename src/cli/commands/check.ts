// Git hooks run this, so it loads nothing that the loop's other commands need.
import { EXIT } from "../../errors.ts";
import { check } from "../../features/loop/check.ts";
import { LOOP } from "../../operations/loop.ts";
import { checkText } from "../../render/check.ts";
import { command } from "../command.ts";

export default {
  check: command(LOOP.check, {
    run: ({ flags, cwd }) => check({ ...flags, cwd }),
    text: checkText,
    exit: ({ approved }) => (approved ? EXIT.ok : EXIT.no),
  }),
};
