import type { Roles } from "../features/loop/show-roles.ts";
import type { LoopStatus } from "../features/loop/status.ts";
import { lines, table } from "../text/layout.ts";
import { printable } from "../text/printable.ts";
import { word } from "./advice.ts";
import { paint } from "./colors.ts";
import { nextActionsText } from "./job/next.ts";
import { findingText } from "./review.ts";

export function rolesText(roles: Roles): string {
  return table(
    Object.entries(roles).map(([role, { agent, model, model_source, vendor }]) => [
      role,
      agent,
      model_source === "host"
        ? `the host${model ? ` (${printable(model)})` : ""}`
        : model
          ? `${printable(model)} (${model_source})`
          : "its own default",
      vendor ?? "vendor unknown",
    ]),
  );
}

export function loopStatusText({
  phase,
  reason,
  first,
  next,
  plan,
  log,
  proof,
  roles,
  rounds,
  findings,
}: LoopStatus): string {
  const listed = <T>(values: Record<string, T>, say: (name: string, value: T) => string): string =>
    Object.entries(values)
      .map(([name, value]) => say(name, value))
      .join(", ");
  return lines(
    `${phase === "none" ? "" : `${paint.bold(`Phase: ${phase}.`)} `}${printable(word(reason))}`,
    plan && printable(`Plan: ${plan}, log: ${log}`),
    roles && `Roles: ${listed(roles, (role, agent) => `${role} ${agent}`)}`,
    rounds && `Rounds: ${listed(rounds, (name, { used, max }) => `${name} ${used}/${max}`)}`,
    proof && printable(`Proof: ${proof}`),
    ...findings.map(findingText),
    nextActionsText({ first, next }),
  );
}
