// Corrections that the user sends to a job. The record is the mailbox, so one outlives any process.
import { ClaudorError } from "../../errors.ts";
import type { Job, JobPatch } from "../job.ts";
import type { Steer } from "../runtime.ts";

export function pendingSteers({ runtime }: Job): Steer[] {
  return runtime.steers?.filter(({ delivered }) => !delivered) ?? [];
}

export function deliveredSteers({ runtime }: Job): Steer[] {
  return runtime.steers?.filter(({ delivered }) => delivered) ?? [];
}

/** As a paragraph of the task. */
export function asCorrection({ text }: Steer): string {
  return `Later correction: ${text}`;
}

/** What was found before a correction is not about the corrected work. */
export const OUTDATED: JobPatch<"delegate"> = {
  proof: null,
  review: null,
  conflicts: [],
  result: { inspector: undefined, landing: undefined, stopped: undefined },
};

/** Stops what was under way for the uncorrected work. It never ends a job. */
export function steered(): ClaudorError {
  return new ClaudorError("steered", "The job was corrected meanwhile.", { fix: { op: "wait", job: null } });
}
