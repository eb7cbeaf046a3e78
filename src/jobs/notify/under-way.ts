// Every hook and statusline looks at each job under way, so they read only the few fields that they need.

import { ProcessIdentity } from "../../process/identity.ts";
import * as s from "../../schema.ts";
import { jsonAt } from "../../store/damage.ts";
import { rows } from "../../store/database.ts";
import { Origin } from "./origin.ts";

const Glance = s.object({
  id: s.string,
  project: s.number,
  origin: Origin,
  role: s.string,
  agent: s.nullable(s.string),
  created_at: s.time,
  /** Null while it is queued. */
  started_at: s.nullable(s.time),
  runtime: s.object({
    launcher: s.nullable(s.number),
    supervisor: s.nullable(ProcessIdentity),
    pidNamespace: s.nullable(s.number),
  }),
});
export type Glance = s.Infer<typeof Glance>;

const GLANCE = `json_object('id', id, 'project', project, 'origin', record -> '$.inner.origin', 'role', record -> '$.role',
  'agent', record -> '$.agent', 'created_at', record -> '$.created_at', 'started_at', record -> '$.started_at',
  'runtime', json_object('launcher', record -> '$.inner.launcher', 'supervisor', record -> '$.inner.supervisor',
    'pidNamespace', record -> '$.inner.pidNamespace'))`;

/** The jobs under way that someone will be told about. A damaged record is left for a command to report. */
export function jobsUnderWay(): Glance[] {
  return rows<{ glance: string }>(
    `SELECT ${GLANCE} AS glance FROM jobs
     WHERE ended_at IS NULL AND +parent IS NULL AND NOT ${jsonAt("record", "inner.quiet")}`,
  ).flatMap(({ glance }) => {
    const parsed = s.parseJson(Glance, glance);
    return "value" in parsed ? parsed.value : [];
  });
}
