import { basename } from "node:path";
import type { Advice } from "../../advice.ts";
import type { Inbox, Task } from "../../jobs/inbox.ts";
import { isUnread } from "../../jobs/job.ts";
import { linesChanged } from "../../jobs/outcome.ts";
import { MOST_COUNTED } from "../../jobs/trays.ts";
import { GROUPS, landedInstead } from "../../jobs/triage.ts";
import { formatAge } from "../../text/duration.ts";
import { lines, table } from "../../text/layout.ts";
import { oneLine } from "../../text/printable.ts";
import { paint } from "../colors.ts";
import { groupLabel, triageLabel } from "./decision.ts";
import { nextActionsOf, nextActionsText } from "./next.ts";

export interface InboxLayout {
  withRepo?: boolean;
  width?: number;
}

/** A line of the list. A group's heading has no task. */
export interface InboxLine {
  text: string;
  task?: Task;
}

/**
 * With less room for titles than `aligned`, each group gets columns of its own.
 * With less than `finished`, finished tasks give up their agent and size, which no longer decide anything.
 */
const TITLE_ROOM = { least: 12, finished: 22, aligned: 28 };

export function inboxText(inbox: Inbox, layout: InboxLayout = {}): string {
  const groups = inboxGroups(inbox, layout).map((group) => lines(...group.map(({ text }) => text)));
  return [...groups, nextActionsText({ next: mostUseful(inbox.tasks) })].filter(Boolean).join("\n\n");
}

export function inboxGroups({ tasks, more }: Inbox, layout: InboxLayout): InboxLine[][] {
  const together = layOut(tasks, layout);
  const all = tasks.map((task, at) => ({ task, text: together.rows[at] ?? "" }));
  return GROUPS.flatMap((group) => {
    const members = all.filter(({ task }) => task.group === group);
    const rest = more[group] ?? 0;
    if (members.length + rest === 0) return [];
    const own =
      together.room < TITLE_ROOM.aligned
        ? taskRows(
            members.map(({ task }) => task),
            layout,
          )
        : [];
    const count = members.length + rest < MOST_COUNTED ? rest : "many";
    return [
      [
        { text: paint.bold(groupLabel(group)) },
        ...members.map(({ task, text }, at) => ({ task, text: own[at] ?? text })),
        ...(rest > 0 ? [{ text: paint.dim(`and ${count} more, which a higher limit lists`) }] : []),
      ],
    ];
  });
}

export function taskRows(tasks: Task[], layout: InboxLayout): string[] {
  return layOut(tasks, layout).rows;
}

/** The title gives way, so that no word about the evidence is ever cut. */
function layOut(tasks: Task[], layout: InboxLayout, brief = false): { rows: string[]; room: number } {
  const { withRepo = false, width = 80 } = layout;
  if (tasks.length === 0) return { rows: [], room: width };
  const cells = tasks.map((task) => {
    const { job } = task;
    const landed = landedInstead(job);
    const [added, removed] = (landed ? [landed.added, landed.removed] : linesChanged(job)).map(shortCount);
    return [
      brief ? "" : job.role === "delegate" ? (job.agent as string) : job.role,
      formatAge(Date.now() - Date.parse(job.ended_at ?? job.started_at ?? job.created_at)),
      !brief && (landed || job.files.length > 0) ? `+${added} -${removed}` : "",
      wordsOf(task, width),
    ];
  });
  const used = cells[0]?.map((_, column) => cells.some((row) => row[column])) ?? [];
  const facts = table(cells.map((row) => row.filter((_, column) => used[column]))).split("\n");
  const taken = Math.max(...tasks.map(({ job }, at) => job.id.length + Bun.stringWidth(facts[at] ?? "") + 4));
  const room = Math.max(width - taken, TITLE_ROOM.least);
  const isCramped =
    room < TITLE_ROOM.finished &&
    tasks.some((task) => titleCell(task, room, withRepo) !== titleCell(task, width, withRepo));
  if (isCramped && !brief && tasks.every(({ group }) => group === "finished"))
    return layOut(tasks, layout, true);
  const rows = table(
    tasks.map((task, at) => [
      isUnread(task.job) ? paint.bold(task.job.id) : task.job.id,
      titleCell(task, room, withRepo),
      facts[at] ?? "",
    ]),
  ).split("\n");
  return { rows, room };
}

function wordsOf(task: Task, width: number): string {
  const { job, group } = task;
  if (group === "running") return oneLine(job.phase ?? job.state, Math.max(width - 50, 20));
  return triageLabel(task) + (group === "finished" && isUnread(job) ? ", unread" : "");
}

function titleCell({ job, title, branch }: Task, room: number, withRepo: boolean): string {
  if (!withRepo && !branch) return oneLine(title, room);
  const place = oneLine(`${withRepo ? basename(job.repo) : ""}${branch ? `@${branch}` : ""}`, room >> 1);
  return `${oneLine(title, room - Bun.stringWidth(place) - 1)} ${paint.cyan(place)}`;
}

function shortCount(count: number): string {
  return count < 10_000 ? String(count) : `${Math.round(count / 1000)}k`;
}

/** What is unread is read first, and only a change that was checked is offered for applying. */
function mostUseful(tasks: Task[]): Advice | undefined {
  const task = tasks.find(({ group, job }) => group !== "finished" || isUnread(job));
  if (!task) return undefined;
  const { job, group, trouble, evidence, verdict } = task;
  const result = { op: "result", job: job.id } as const;
  if (isUnread(job) || (job.kind === "race" && trouble)) return result;
  const { first, follow_up, next, after } = nextActionsOf(job);
  if (first) return result;
  if (group === "ready to apply") return ((evidence?.yes || verdict?.yes) && after) || next;
  const mends =
    typeof after === "object" && "op" in after && after.op === "resume" && trouble !== "cancelled";
  return follow_up ?? (mends ? after : next) ?? job.error?.advice ?? result;
}
