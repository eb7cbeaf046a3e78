// Every hook and statusline looks at each job under way, so they read only the few fields that they need.
import * as s from "../../schema.ts";
import { jsonAt } from "../../store/damage.ts";
import { rows } from "../../store/database.ts";
import type { Vitals } from "../run/liveness.ts";

const Row = s.object({
  id: s.string,
  project: s.number,
  /** For `originIn`. */
  origin: s.string,
  role: s.string,
  agent: s.nullable(s.string),
  created_at: s.time,
  /** Null while it is queued. */
  started_at: s.nullable(s.time),
  launcher: s.nullable(s.number),
  pid: s.nullable(s.number),
  pidNamespace: s.nullable(s.number),
});
export type Glance = s.Infer<typeof Row> & Vitals;

const UNDER_WAY = `SELECT id, project, origin, record ->> '$.role' AS role, record ->> '$.agent' AS agent,
    record ->> '$.created_at' AS created_at, record ->> '$.started_at' AS started_at, record ->> '$.inner.launcher' AS launcher,
    record ->> '$.inner.supervisor.pid' AS pid, record ->> '$.inner.pidNamespace' AS pidNamespace
  FROM jobs WHERE ended_at IS NULL AND +parent IS NULL AND NOT ${jsonAt("record", "inner.quiet")}`;

/** The jobs under way that someone will be told about. A damaged record is left for a command to report. */
export function jobsUnderWay(): Glance[] {
  return rows(UNDER_WAY)
    .filter((row) => s.fits(Row, row))
    .map((row) => {
      const { launcher, pid, pidNamespace } = row;
      return { ...row, runtime: { launcher, supervisor: pid === null ? null : { pid }, pidNamespace } };
    });
}
