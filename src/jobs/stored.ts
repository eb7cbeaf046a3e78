// A job's record in the store. Its layout is fixed: SQL reads paths in it, and a supervisor of an earlier release
// that runs on through an upgrade reads and writes it.
import type { Job, JobSpec, Progress, PublicFields, RuntimeState } from "./job.ts";

type StoredJob = PublicFields & Progress & { role: Job["role"]; inner: StoredState };

interface StoredState extends Omit<JobSpec, "rootJob">, Omit<RuntimeState, "agentResponded" | "resetToTree"> {
  work: { name: Job["kind"]; params: Job["params"] };
  details: Omit<Job["result"], "adopted"> & { winner?: string | null };
  lines: Job["lines"];
  family: JobSpec["rootJob"];
  heard: RuntimeState["agentResponded"];
  fill: RuntimeState["resetToTree"];
}

export function encodeJob({ kind, params, result, lines, spec, runtime, ...fields }: Job): string {
  const { rootJob: family, ...otherSpec } = spec;
  const { agentResponded: heard, resetToTree: fill, ...otherRuntime } = runtime;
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
  };
  return JSON.stringify({ ...fields, inner });
}

/** `repo` is the project's present place, which wins over the record's. */
export function decodeJob(record: string, repo: string): Job {
  const { inner, ...fields }: StoredJob = JSON.parse(record);
  const { work, details, lines, family, heard, fill, ...state } = inner;
  const {
    project,
    origin,
    quiet,
    folder,
    snapshot,
    gitDir,
    cli,
    setup,
    retries,
    timeoutMs,
    maxJobs,
    ...rest
  } = state;
  const { winner, ...result } = details;
  const spec: JobSpec = {
    project,
    rootJob: family,
    origin,
    quiet,
    folder,
    snapshot,
    gitDir,
    cli,
    setup,
    retries,
    timeoutMs,
    maxJobs,
  };
  const runtime: RuntimeState = { ...rest, agentResponded: heard, resetToTree: fill };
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
