// A job's group as its `kept` and `troubled` columns hold it, so that each is listed and counted from an index.
import { row, rows } from "../store/database.ts";

/** 0.1 wrote the first two. A "stuck" job needs the user, and is pruned all the same. */
export const TROUBLED = { ready: 0, needing: 1, unread: 2, stuck: 3 };
export type Tray = keyof typeof TROUBLED;

/** Counting stops here, so that it takes the same time in any store. */
export const MOST_COUNTED = 1000;

/** A store that could not be migrated lacks the index of stuck jobs, so that one is not named. */
function inTray(tray: Tray): string {
  const from = tray === "stuck" ? "jobs WHERE" : "jobs INDEXED BY jobs_kept WHERE kept AND";
  return `${from} project = ? AND parent IS NULL AND troubled = ${TROUBLED[tray]}`;
}

export function countIn(tray: Tray, project: number): number {
  const sql = `SELECT count(*) AS count FROM (SELECT 1 FROM ${inTray(tray)} LIMIT ${MOST_COUNTED})`;
  return row<{ count: number }>(sql, project)?.count ?? 0;
}

/** Their places in the order of all jobs. */
export function newestIn(tray: Tray, project: number, most: number): number[] {
  return rows<{ seq: number }>(
    `SELECT seq FROM ${inTray(tray)} ORDER BY seq DESC LIMIT ?`,
    project,
    most,
  ).map(({ seq }) => seq);
}
