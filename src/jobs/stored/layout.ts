// A job's record in the store. Its layout is fixed: SQL reads paths in it, and a supervisor of an earlier release
// that runs on through an upgrade reads and writes it.
import * as s from "../../schema.ts";
import { LineCounts } from "../../workspace/change-types.ts";
import { CommonResult, type Job, Progress, PublicFields } from "../job.ts";
import { JobSpec, RuntimeState } from "../runtime.ts";
import { kindTable } from "./kind-table.ts";
import { NotedTests, noteTests, recallTests } from "./noted-tests.ts";

const { rootJob, ...otherSpec } = JobSpec.fields;
const { agentResponded, resetToTree, standsAlone, ...otherRuntime } = RuntimeState.fields;
const { adopted, ...otherResult } = CommonResult.fields;

const KindName = s.matching("a kind of job", (name): name is string =>
  Object.hasOwn(kindTable(), name as string),
);

const StoredState = s.object({
  ...otherSpec,
  ...otherRuntime,
  work: s.object({ name: KindName, params: s.unknown }),
  details: s.partial({ ...otherResult, winner: adopted }),
  lines: LineCounts,
  tests: NotedTests,
  family: rootJob,
  heard: agentResponded,
  fill: resetToTree,
  undone: standsAlone,
});
type StoredState = s.Infer<typeof StoredState>;

const StoredJob = s.both(Progress, s.object({ ...PublicFields.fields, role: s.string, inner: StoredState }));

const kindSchemas = new Map<string, s.Schema<unknown>>();

function schemaOfKind(name: string): s.Schema<unknown> {
  const { role, params, result } = kindTable()[name] as ReturnType<typeof kindTable>[string];
  return s.object({ role, inner: s.object({ work: s.object({ params }), details: result }) });
}

export function encodeJob(job: Job): string {
  const { kind, params, result, lines, spec, runtime, ...fields } = job;
  const { rootJob: family, ...otherSpec } = spec;
  const { agentResponded: heard, resetToTree: fill, standsAlone: undone, ...otherRuntime } = runtime;
  const { adopted: winner, ...details } = result;
  const inner: StoredState = {
    ...otherSpec,
    ...otherRuntime,
    work: { name: kind, params },
    details: { ...details, winner },
    lines,
    tests: noteTests(job),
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
  kindSchemas.getOrInsertComputed(inner.work.name, schemaOfKind)(record);
  const { work, details, lines, tests, family, heard, fill, undone, ...state } = inner;
  const { winner, ...result } = details;
  const spec: Record<string, unknown> = { rootJob: family };
  const runtime: Record<string, unknown> = { agentResponded: heard, resetToTree: fill, standsAlone: undone };
  // One object stores both, and a field that only a later version knows stays with the runtime's.
  for (const key in state) (key in otherSpec ? spec : runtime)[key] = state[key as keyof typeof state];
  const job = Object.assign(fields as object, {
    repo,
    kind: work.name,
    params: work.params,
    result: { ...result, adopted: winner },
    lines,
    spec,
    runtime,
  }) as unknown as Job;
  recallTests(job, tests);
  return job;
}
