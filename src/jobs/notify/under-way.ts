// Every hook and statusline looks at each job under way, so they read only the few fields that they need.
import * as s from "../../schema.ts";
import { rows } from "../../store/database.ts";
import { PublicFields } from "../job.ts";
import { inRecord } from "../records.ts";
import { Origin, RuntimeState } from "../runtime.ts";

const { created_at, agent } = PublicFields.fields;
const { launcher, supervisor } = RuntimeState.fields;

const Glance = s.object({
  id: s.string,
  project: s.number,
  origin: Origin,
  role: s.string,
  agent,
  created_at,
  /** Null while it is queued. */
  started_at: s.nullable(s.time),
  runtime: s.object({ launcher, supervisor, pidNamespace: s.nullable(s.number) }),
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
     WHERE ended_at IS NULL AND +parent IS NULL AND NOT ${inRecord("inner.quiet")}`,
  ).flatMap(({ glance }) => {
    const parsed = s.parseJson(Glance, glance);
    return "value" in parsed ? parsed.value : [];
  });
}
