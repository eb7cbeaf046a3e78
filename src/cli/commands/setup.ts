import { isatty } from "node:tty";
import { EXIT, type ExitCode, usageError } from "../../errors.ts";
import { HOSTS_AND_SETTINGS } from "../../operations/hosts.ts";
import type { FlagsOf } from "../../operations/operation.ts";
import { actionOf, plansText } from "../../render/setup.ts";
import type { Plan } from "../../setup/plan.ts";
import { type Outcome, type SetupOptions, setup, uninstall } from "../../setup/setup.ts";
import { command, type Invocation } from "../command.ts";
import { say, tell } from "../output.ts";

type Asked = Invocation<FlagsOf<typeof HOSTS_AND_SETTINGS.setup>>;

function changeOptions({ flags, cwd, json }: Asked): SetupOptions {
  async function confirmPlans(plans: Plan[]): Promise<boolean> {
    await (json ? tell : say)(plansText(plans));
    if (flags.yes) return true;
    if (json || !isatty(0))
      throw usageError("Nothing was changed, since there is no terminal to ask on.", "Add --yes.");
    return confirm("\nMake these changes?");
  }
  return { ...flags, cwd, confirm: confirmPlans };
}

function changeOutput(done: string, unchanged: string) {
  return {
    text({ plans, applied }: Outcome, { flags }: Asked): string {
      if (plans.every(({ changes }) => changes.length === 0))
        return `${plansText(plans)}\n\n${unchanged}`.trim();
      if (flags.dryRun) return `${plansText(plans)}\n\nThis was a dry run: nothing was changed.`;
      return applied ? `\n${done}` : "Nothing was changed.";
    },
    json: ({ plans, applied }: Outcome): unknown => ({
      applied,
      changes: plans.flatMap(({ place: { host }, changes }) =>
        changes.map((change) => {
          const { path, adds, removes } = change;
          return { host, path, action: actionOf(change), adds, removes };
        }),
      ),
      notes: plans.flatMap(({ notes }) => notes),
    }),
    exit: ({ applied }: Outcome, { flags }: Asked): ExitCode =>
      applied || flags.dryRun ? EXIT.ok : EXIT.failed,
  };
}

export default {
  setup: command(HOSTS_AND_SETTINGS.setup, {
    standalone: true,
    run: (invocation) => setup(changeOptions(invocation)),
    ...changeOutput(
      "Done. Restart the host to load it, and check it with: claudor doctor",
      "Already set up.",
    ),
  }),

  uninstall: command(HOSTS_AND_SETTINGS.uninstall, {
    standalone: true,
    run: (invocation) => uninstall(changeOptions(invocation)),
    ...changeOutput(
      "Removed. Your jobs and the claudor binary were kept.",
      "Setup has added nothing to remove.",
    ),
  }),
};
