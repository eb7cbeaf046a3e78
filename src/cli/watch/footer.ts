// The foot of every screen: a question or a message, and the keys that make sense now.
import type { Job } from "../../jobs/job.ts";
import { paint } from "../../render/colors.ts";
import { table } from "../../text/layout.ts";
import { printable } from "../../text/printable.ts";
import { ACTIONS, type Action } from "./actions.ts";
import { proseRows, rowsOf, rule } from "./panes.ts";
import type { Size } from "./screen.ts";
import { scroller, type View } from "./view.ts";

/** An action that waits for the user's word. It keeps the job that its key was pressed on. */
export interface Prompt {
  action: Action;
  job: Job;
  question: string;
  /** Null for y or n. */
  text: string | null;
}

export function typedInto(text: string, key: string): string {
  if (key === "backspace") return text.slice(0, [...new Intl.Segmenter().segment(text)].at(-1)?.index);
  if (key === "ctrl-u") return "";
  if (key === "ctrl-w") return text.replace(/\S*\s*$/, "");
  return [...key].length === 1 ? text + printable(key) : text;
}

export function footerRows(view: View, said: Prompt | string, { columns, rows }: Size): string[] {
  const most = Math.max(1, Math.floor(rows / 3));
  if (typeof said === "string") {
    const message = said ? [rule(columns), ...proseRows(said, columns).slice(0, most)] : [];
    return [...message, paint.dim(hintsFor(view, columns))];
  }
  const { question, text } = said;
  if (text === null) return [rule(columns), ...proseRows(`${question} y/n`, columns).map(paint.bold)];
  return [
    rule(columns),
    ...proseRows(`${question}:`, columns).slice(-most).map(paint.bold),
    ...rowsOf(`> ${text}█`, columns).slice(-most),
    paint.dim(`enter ${said.action.name}  esc back`),
  ];
}

/** As many as fit, most useful first. The way out is always there. */
function hintsFor(view: View, columns: number): string {
  const job = view.job();
  const isList = view.name === "inbox" || view.name === "race";
  const [move, ...own] = view.hints;
  const hints = [
    ...(view.name === "diff" ? own : []),
    job?.kind === "race" && view.name !== "race" && "e entrants",
    !!job?.files.length && view.name !== "diff" && "d diff",
    ...ACTIONS.map(({ key, name, fits }) => job && fits(job) && `${key} ${name}`),
    job && view.name !== "result" && (job.ended_at || !isList) && "r result",
    job && view.name !== "log" && "l log",
    move,
    ...(view.name === "diff" ? [] : own),
  ].filter((hint) => typeof hint === "string");
  const last = view.name === "help" ? "q back" : `? keys  q ${view.name === "inbox" ? "quit" : "back"}`;
  while (hints.length > 0 && [...hints, last].join("  ").length > columns) hints.pop();
  return [...hints, last].join("  ");
}

const KEYS = [
  ["↑ ↓  j k", "Select, or scroll"],
  ["space  b  g  G", "A page down or up; the start or the end"],
  ["enter", "The diff, a race's entrants, or else the result"],
  ["d", "The diff, with each finding at its line"],
  ["n p  f F", "In a diff: the next or previous file, or finding"],
  ["r  l", "The result; the log, with the proof's output"],
  ["e", "Compare a race's entrants"],
  ["s", "Steer a running job, answer its question, or follow up"],
  ["o", "Open its copy in your editor"],
  ["a  A", "Apply; apply only if the merged files pass the proof"],
  ["C", "Apply and commit"],
  ["u", "Take an applied change out again"],
  ["c  x", "Cancel; discard"],
  ["q  esc", "Back, or quit"],
  ["ctrl-c", "Stop what a key began, or quit"],
];

export function helpView(): View {
  const scroll = scroller();
  return {
    name: "help",
    hints: [],
    job: () => undefined,
    refresh() {},
    onKey: (key) => scroll.onKey(key),
    rows: ({ columns, rows }) => scroll.window(rowsOf(table(KEYS), columns), rows),
  };
}
