// A job's record in the store. Its layout is fixed: SQL reads paths in it, and a supervisor of an earlier release
// that runs on through an upgrade reads and writes it.
import * as s from "../schema.ts";
import { LineCounts } from "../workspace/change-types.ts";
import { CommonResult, type Job, Progress, PublicFields } from "./job.ts";
import { JobSpec, RuntimeState } from "./runtime.ts";

const { rootJob, ...otherSpec } = JobSpec.fields;
const { agentResponded, resetToTree, standsAlone, ...otherRuntime } = RuntimeState.fields;
const { adopted, ...otherResult } = CommonResult.fields;

const KindName = s.matching("a kind of job", (name): name is string => Object.hasOwn(kinds, name as string));

const StoredState = s.object({
  ...otherSpec,
  ...otherRuntime,
  work: s.object({ name: KindName, params: s.unknown }),
  details: s.partial({ ...otherResult, winner: adopted }),
  lines: LineCounts,
  family: rootJob,
  heard: agentResponded,
  fill: resetToTree,
  undone: standsAlone,
});
type StoredState = s.Infer<typeof StoredState>;

const StoredJob = s.both(Progress, s.object({ ...PublicFields.fields, role: s.string, inner: StoredState }));

let kinds: Record<string, Record<"role" | "params" | "result", s.Schema<unknown>>> = {};

/** The engine names no kind of job. features/kinds.ts tells it what the records of each hold. */
export function declareKinds(table: typeof kinds): void {
  kinds = table;
}

function checkKind(name: string, record: unknown): void {
  const { role, params, result } = kinds[name] as (typeof kinds)[string];
  s.object({ role, inner: s.object({ work: s.object({ params }), details: result }) })(record);
}

export function encodeJob({ kind, params, result, lines, spec, runtime, ...fields }: Job): string {
  const { rootJob: family, ...otherSpec } = spec;
  const { agentResponded: heard, resetToTree: fill, standsAlone: undone, ...otherRuntime } = runtime;
  const { adopted: winner, ...details } = result;
  const inner: StoredState = {
    ...otherSpec,
    ...otherRuntime,
    work: { name: kind, params },
    details: { ...details, winner },
    lines,
    family,
    heard,
    fill,
    undone,
  };
  return JSON.stringify({ ...fields, inner });
}

/** Throws a `Mismatch` for a damaged record. `repo` is the project's present place, which wins over the record's. */
export function decodeJob(record: unknown, repo: string): Job {
  const { inner, ...fields } = StoredJob(record);
  checkKind(inner.work.name, record);
  const { work, details, lines, family, heard, fill, undone, ...state } = inner;
  const { winner, ...result } = details;
  // One object stores both, and a field that only a later version knows stays with the runtime's.
  const { inSpec = [], inRuntime = [] } = Object.groupBy(Object.entries(state), ([key]) =>
    key in otherSpec ? "inSpec" : "inRuntime",
  );
  const spec = { ...Object.fromEntries(inSpec), rootJob: family };
  const runtime = {
    ...Object.fromEntries(inRuntime),
    agentResponded: heard,
    resetToTree: fill,
    standsAlone: undone,
  };
  return {
    ...fields,
    repo,
    kind: work.name,
    params: work.params,
    result: { ...result, adopted: winner },
    lines,
    spec,
    runtime,
  } as Job;
}
