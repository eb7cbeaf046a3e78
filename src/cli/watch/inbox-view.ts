import { type Inbox, readInbox, tasksOf } from "../../jobs/inbox.ts";
import type { Job } from "../../jobs/job.ts";
import { storedJob } from "../../jobs/records.ts";
import { GROUPS } from "../../jobs/triage.ts";
import { inboxGroups } from "../../render/job/inbox.ts";
import { detailRows } from "./job-views.ts";
import { around, clamp, filled, GAP, pointed, rule, sideBySide } from "./panes.ts";
import type { Size } from "./screen.ts";
import { STEPS, type View } from "./view.ts";

const LISTED = 50;
/** From here on the list and the selected job stand side by side. */
const WIDE = 150;

export interface InboxView extends View {
  select(id: string): void;
  jobs(): Job[];
}

export function inboxView({ cwd, all }: { cwd: string; all: boolean }): InboxView {
  let inbox: Inbox = { tasks: [], more: {} };
  /** By id, since rows move as jobs start and end. Only the user moves it to another. */
  let selected: string | undefined;
  const ordered = (): Job[] =>
    GROUPS.flatMap((name) => inbox.tasks.filter(({ group }) => group === name)).map(({ job }) => job);
  const job = (): Job | undefined => ordered().find(({ id }) => id === selected);

  function list({ columns, rows }: Size): string[] {
    const lines = inboxGroups(inbox, { withRepo: all, width: columns - 2 }).flat();
    const at = lines.findIndex(({ task }) => task && task.job.id === selected);
    const marked = lines.map(({ text, task }, row) => (task ? pointed(text, row === at) : text));
    // What needs the user is at the top, so that stays in view for as long as the selection does.
    return at < rows ? marked.slice(0, rows) : around(marked, at, rows);
  }

  return {
    name: "inbox",
    hints: ["↑↓ select"],
    job,
    jobs: ordered,
    select(id) {
      selected = id;
    },
    async refresh(thorough) {
      const read = await readInbox({ cwd, all, limit: LISTED, lookAtCopies: thorough });
      selected ??= read.tasks[0]?.job.id;
      // A row that has left the list stays while it is selected, so that no key falls on its neighbour.
      const gone = selected && !read.tasks.some(({ job }) => job.id === selected) && storedJob(selected);
      inbox = gone ? { ...read, tasks: [...tasksOf([gone]), ...read.tasks] } : read;
    },
    onKey(key) {
      const [jobs, by] = [ordered(), STEPS[key]];
      if (by) selected = jobs[clamp(jobs.findIndex(({ id }) => id === selected) + by, jobs.length - 1)]?.id;
    },
    rows({ columns, rows }) {
      if (inbox.tasks.length === 0) return ["No jobs yet. They appear here as they start."];
      const details = (size: Size): string[] => {
        const shown = job();
        return shown ? detailRows(shown, size) : [];
      };
      if (columns >= WIDE) {
        const left = { columns: Math.max(80, Math.floor(columns * 0.45)), rows };
        const right = { columns: columns - left.columns - GAP.length, rows };
        return sideBySide(
          [
            { lines: list(left), ...left },
            { lines: details(right), ...right },
          ],
          rows,
        );
      }
      const listed = list({ columns, rows: Math.max(1, Math.floor(rows * 0.45)) });
      const left = rows - listed.length - 1;
      return [...listed, rule(columns), ...filled(details({ columns, rows: left }), left)];
    },
  };
}
