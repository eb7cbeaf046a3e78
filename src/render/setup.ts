import { AGENTS } from "../agents/registry.ts";
import type { Check } from "../setup/doctor/check.ts";
import type { FieldChange } from "../setup/entry-updates.ts";
import type { Change, Plan } from "../setup/plan.ts";
import type { Entry } from "../setup/settings-edits.ts";
import { indent, lines, table } from "../text/layout.ts";
import { oneLine, printable } from "../text/printable.ts";
import { word } from "./advice.ts";
import { paint } from "./colors.ts";
import { quotaText } from "./job/spending.ts";

const IN_SKILL = /(?<=\/skills\/)([^/]+)\/(?:references\/)?[^/]+\.md$/;

export function actionOf({ before, after }: Change): "create" | "remove" | "edit" {
  return before === null ? "create" : after === null ? "remove" : "edit";
}

/** Never a file's other contents, which may hold secrets. */
export function plansText(plans: Plan[]): string {
  const sections = plans.map(({ place, changes, notes }) =>
    lines(
      `${AGENTS[place.host].label}:${changes.length === 0 ? " nothing to change." : ""}`,
      indent(lines(...changesText(changes), ...notes)),
    ),
  );
  return printable(sections.join("\n\n"));
}

/** The skills of one folder share a line, so that the changes to settings stand out. */
function changesText(changes: Change[]): string[] {
  const byHeading = Map.groupBy(
    changes,
    (change) => `${actionOf(change)} these in ${change.path.replace(IN_SKILL, "")}`,
  );
  return [...byHeading].flatMap(([heading, group]) => {
    const skills = new Set(group.flatMap(({ path }) => path.match(IN_SKILL)?.[1] ?? []));
    return skills.size > 0 ? lines(heading, indent([...skills].join(", "))) : group.map(changeText);
  });
}

function changeText(change: Change): string {
  const { path, adds = [], removes = [], updates = [] } = change;
  const isWhole = (entry: Entry): boolean => !updates.some(({ was, now }) => entry === was || entry === now);
  return lines(
    `${actionOf(change)} ${path}`,
    ...entriesText("-", removes.filter(isWhole)),
    ...updates.flatMap(({ fields }) => fields.flatMap(fieldText)),
    ...entriesText("+", adds.filter(isWhole)),
  );
}

function fieldText({ name, from, to }: FieldChange): string[] {
  const [was, now] = [from, to].map((value) =>
    typeof value === "string" ? withoutUsersCommand(value) : JSON.stringify(value),
  );
  if (was === now) return [`  ~ ${name}: follows the change to your own command`];
  return Object.entries({ "-": was, "+": now }).flatMap(([sign, text]) =>
    text === undefined ? [] : `  ${sign} ${name}: ${text}`,
  );
}

/** The user's own statusline command may hold a key. */
function withoutUsersCommand(text: string): string {
  return text.replace(/(?<= statusline --after ).*/s, "YOUR-COMMAND");
}

function entriesText(sign: string, entries: Entry[]): string[] {
  return [...Map.groupBy(entries, ({ path }) => path.join("."))].map(
    ([path, group]) => `  ${sign} ${path}: ${group.map(({ value }) => valueText(value)).join(", ")}`,
  );
}

function valueText(value: unknown): string {
  const { hooks, command, args = [] } = value as { hooks?: unknown[]; command?: string; args?: string[] };
  return hooks ? hooks.map(valueText).join(", ") : withoutUsersCommand([command ?? value, ...args].join(" "));
}

export function checksText(checks: Check[]): string {
  return table(checks.flatMap(rowsOf));
}

function rowsOf({ name, status, detail, fix, quota }: Check): string[][] {
  const marks = {
    ok: paint.green("✓"),
    info: paint.dim("·"),
    warning: paint.yellow("!"),
    problem: paint.red("✗"),
  };
  const advice = fix ? [["", `${status === "info" ? "To use it" : "Fix"}: ${oneLine(word(fix), 1000)}`]] : [];
  return [
    [`${marks[status]} ${name}`, quota ? quotaText(quota.agent, quota.known) : oneLine(detail, 1000)],
    ...advice,
  ];
}
