// A race's entrants, with their changes next to each other where there is room.
import { entrantOf } from "../../features/race/entrant.ts";
import { withUserEdits } from "../../jobs/find.ts";
import { isActive, type Job } from "../../jobs/job.ts";
import { childrenOf, storedJob } from "../../jobs/records.ts";
import { triage } from "../../jobs/triage.ts";
import { paint } from "../../render/colors.ts";
import { triageLabel } from "../../render/job/decision.ts";
import { raceOutcome, raceTable } from "../../render/job/race.ts";
import { oneLine } from "../../text/printable.ts";
import { type LoadedChange, loadChange } from "./diff-view.ts";
import { detailRows } from "./job-views.ts";
import { around, clamp, GAP, pointed, proseRows, rule, sideBySide } from "./panes.ts";
import type { Size } from "./screen.ts";
import { STEPS, scroller, type View } from "./view.ts";

const LEAST_COLUMNS = 50;

export function raceView(first: Job, cwd: string): View {
  const scroll = scroller();
  const changes = new Map<string, LoadedChange>();
  let race = first;
  let entrants: Job[] = [];
  let at: number | undefined;

  function bodyOf(entrant: Job, size: Size): string[] {
    const change = changes.get(entrant.id);
    return change && entrant.files.length > 0 ? change.layOut(size.columns).rows : detailRows(entrant, size);
  }

  function nameOf(entrant: Job): string {
    const name = `${entrant.id} ${oneLine([entrant.agent, entrant.model].filter(Boolean).join(":"), 20)}`;
    return `${entrant === entrants[at ?? 0] ? paint.inverse(name) : name} ${triageLabel(triage(entrant))}`;
  }

  return {
    name: "race",
    hints: ["↑↓ select", "space scroll"],
    job: () => entrants[at ?? 0],
    async refresh(thorough) {
      const stored = childrenOf(first).filter(({ kind }) => kind === "delegate");
      const found = thorough ? await Promise.all(stored.map((each) => withUserEdits(each, cwd))) : stored;
      for (const each of found)
        if (!isActive(each) && changes.get(each.id)?.job.tree !== each.tree)
          changes.set(each.id, await loadChange(each, cwd));
      [race, entrants] = [storedJob(first.id) ?? race, found];
      at ??= Math.max(
        entrants.findIndex(({ id }) => id === race.result.adopted),
        0,
      );
    },
    onKey(key) {
      const by = STEPS[key];
      if (by) at = clamp((at ?? 0) + by, entrants.length - 1);
      else scroll.onKey(key);
    },
    rows({ columns, rows }) {
      if (entrants.length === 0) return ["Waiting for the entrants…"];
      const [labels = "", ...table] = raceTable(entrants.map(entrantOf), race.result.adopted).split("\n");
      const head = [
        `  ${labels}`,
        ...table.map((line, row) => pointed(line, row === at)),
        ...proseRows(raceOutcome(race) ?? "", columns).filter(Boolean),
        rule(columns),
      ];
      const shown = around(entrants, at ?? 0, Math.max(Math.floor(columns / LEAST_COLUMNS), 1));
      const size = {
        columns: Math.floor((columns + GAP.length) / shown.length) - GAP.length,
        rows: Math.max(rows - head.length - 1, 0),
      };
      const bodies = shown.map((entrant) => bodyOf(entrant, size));
      scroll.window(
        bodies.reduce((a, b) => (a.length > b.length ? a : b)),
        size.rows,
      );
      const panes = shown.map((entrant, column) => ({
        lines: [nameOf(entrant), ...(bodies[column] ?? []).slice(scroll.top, scroll.top + size.rows)],
        columns: size.columns,
      }));
      return [...head, ...sideBySide(panes, size.rows + 1)];
    },
  };
}
