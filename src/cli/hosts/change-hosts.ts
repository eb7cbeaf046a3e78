// What setup and uninstall have in common.
import { isatty } from "node:tty";
import { EXIT, type ExitCode, usageError } from "../../errors.ts";
import { actionOf, plansText } from "../../render/setup.ts";
import type { Plan } from "../../setup/plan.ts";
import type { Outcome, SetupOptions } from "../../setup/setup.ts";
import type { Invocation } from "../command.ts";
import { say, tell } from "../output.ts";

export const CHANGE_FLAGS = {
  host: { value: "host", help: "Only claude, or only cursor" },
  project: { help: "For this repository, not for the user" },
  dryRun: { help: "Only show what would change" },
  yes: { help: "Do not ask" },
} as const;

type Asked = Invocation<typeof CHANGE_FLAGS>;

export function changeOptions({ flags, cwd, json }: Asked): SetupOptions {
  async function confirmPlans(plans: Plan[]): Promise<boolean> {
    await (json ? tell : say)(plansText(plans));
    if (flags.yes) return true;
    if (json || !isatty(0))
      throw usageError("Nothing was changed, since there is no terminal to ask on.", "Add --yes.");
    return confirm("\nMake these changes?");
  }
  return { ...flags, cwd, confirm: confirmPlans };
}

export function changeOutput(done: string, unchanged: string) {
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
