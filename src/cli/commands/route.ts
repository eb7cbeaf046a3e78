import { EXIT, usageError } from "../../errors.ts";
import { route } from "../../features/route/route.ts";
import { LOOP } from "../../operations/loop.ts";
import { recommendationText } from "../../render/route.ts";
import { printable } from "../../text/printable.ts";
import { command } from "../command.ts";
import { tell } from "../output.ts";
import { readInput } from "../read-input.ts";

export default {
  route: command(LOOP.route, {
    standalone: true,
    async run({ args, flags, cwd, json, runCli }) {
      const task = await readInput(args, flags.file, "The task");
      const advice = await route(task, { ...flags, cwd });
      if (!flags.run || advice.action === "stay") return { advice, exit: flags.run ? EXIT.no : EXIT.ok };
      if (advice.args.at(-1) === "-")
        throw usageError("--run needs the task.", 'claudor route "what to do" --run');
      tell(printable(recommendationText({ ...advice, alternative: null, unavailable: [] })));
      // What runs is the very command that was recommended, and its output is ours.
      return {
        exit: await runCli(
          json
            ? advice.args.toSpliced(
                advice.args.findIndex((arg) => arg.startsWith("--")),
                0,
                "--json",
              )
            : advice.args,
        ),
      };
    },
    text: ({ advice }) => (advice ? printable(recommendationText(advice)) : null),
    json: ({ advice }) => advice,
    exit: ({ exit }) => exit,
  }),
};
